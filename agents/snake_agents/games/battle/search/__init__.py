"""The agents `flood` and `minimax`, which are one search at two depths."""

import functools
import math
from collections.abc import Callable
from time import perf_counter

import numpy as np
from numpy.typing import ArrayLike

from snake_agents.core.agent import Env
from snake_agents.core.deadline import time_left
from snake_agents.core.planner import Planner, PlannerState
from snake_agents.core.thoughts import Bars
from snake_agents.games.battle.search.deepening import DRAW, decide
from snake_agents.games.battle.search.judge import Traits
from snake_agents.games.battle.search.thoughts import draw_land
from snake_agents.games.battle.search.tree import MAX_DEPTH, Tree, new_tree
from snake_env.battle.board import Board
from snake_env.engine.scene import Scene
from snake_env.support import checks

#: The budget of a search that has no other limit.
USUAL_NODES = 5000
_NO_LIMIT, _MOST_HINTS = 1 << 62, 200_000
# Between two looks at the clock: at least these nodes, and about these seconds at most.
_FEWEST_NODES, _LONGEST_SLICE = 100, 0.002
# A larger budget is searched in slices even with no time limit, so that Ctrl-C can end it.
_MOST_IN_ONE_SLICE = 100_000

_PLAIN = Traits(
    land=1.0, hazard_land=-1.0, room=3.0, length=0.5, near_food=1.0, health=0.5, hunger=-3.0
)
#: Tuned in duels against itself. The traits overlap, so no weight means much alone.
_TUNED = Traits(
    land=-0.8,
    empty_land=1.0,
    rim_land=-2.5,
    hazard_land=-1.0,
    room=4.3,
    length=0.07,
    lead=2.7,
    late_land=4.7,
    late_lead=-1.3,
    food=0.6,
    near_food=0.45,
    health=0.6,
    hunger=-0.8,
    off_centre=0.2,
    snakes=1.0,
)
#: In `constrictor` all snakes are equally long and there is no food, so little else counts.
_FOR_CONSTRICTOR = Traits(land=10.0, room=10.0, snakes=3.0)


class Searcher(Planner):
    decide = decide
    #: The weights of a position's traits, and the value of a draw; then those in `constrictor`.
    values: tuple[Traits, float]
    constrictor_values: tuple[Traits, float]
    depth: int
    nodes: int

    def new_state(self, boards: Board) -> PlannerState:
        params = self.batch.game.params
        weights, draw = self.constrictor_values if params.constrictor else self.values
        tree = new_tree(params, weights, min(self.nodes, _MOST_HINTS))
        tree.state["most_turns"], tree.state["draw"] = self.depth, draw
        return PlannerState(None, tree)

    def draw_thoughts(self, scene: Scene) -> Bars | None:
        return draw_land(self, scene)


class Flood(Searcher):
    """Looks one move ahead, for the most cells that it reaches first, and for food."""

    values = constrictor_values = _PLAIN, DRAW
    depth = nodes = 1


class Minimax(Searcher):
    """Alpha-beta search over the moves of all snakes, as deep as its nodes or its time allow."""

    values = _TUNED, DRAW
    # No snake gets longer than another there, so to shun every draw gives up the board.
    constrictor_values = _FOR_CONSTRICTOR, -0.5

    def __init__(
        self, env: Env, nodes: int | None = None, ms: float | None = None, depth: int | None = None
    ) -> None:
        """It stops at the first limit that it meets, or when a server needs the move."""
        self.nodes = _NO_LIMIT if nodes is None else checks.whole("nodes", nodes, 1)
        self.seconds = math.inf if ms is None else checks.number("ms", ms, 0) / 1000
        self.depth = MAX_DEPTH if depth is None else checks.whole("depth", depth, 1, MAX_DEPTH)
        self._has_limit = (nodes, ms, depth) != (None, None, None)
        super().__init__(env)

    def compile(self) -> Callable:
        return functools.partial(_search, super().compile())

    def act(self, observations: ArrayLike, count: int) -> np.ndarray:
        seconds = min(self.seconds, time_left() / self.batch.count)
        nodes = self.nodes if self._has_limit or seconds < math.inf else USUAL_NODES
        self.boards_a_call = max(_MOST_IN_ONE_SLICE // nodes, 1)
        with self.batch.lock:
            for tree in self._tools:
                tree.state["budget"], tree.state["seconds"] = nodes, seconds
            return super().act(observations, count)


def _search(kernel: Callable, *arguments: object) -> None:
    """Run the kernel. It has no clock, so a timed search is made of slices of some nodes each."""
    *shared, tree, start, stop = arguments
    assert isinstance(tree, Tree) and isinstance(start, int) and isinstance(stop, int)
    state = tree.state[0]
    budget, seconds = int(state["budget"]), float(state["seconds"])
    state["resumes"] = False
    if seconds == math.inf and budget <= _MOST_IN_ONE_SLICE:
        kernel(*arguments)
        return
    for board in range(start, stop):
        began, more = perf_counter(), _FEWEST_NODES
        state["nodes"], state["resumes"], state["is_done"] = 0, False, True
        while True:
            state["budget"] = min(state["nodes"] + more, budget)
            kernel(*shared, tree, board, board + 1)
            state["resumes"], spent = True, perf_counter() - began
            if state["is_done"] or state["nodes"] >= budget or spent >= seconds:
                break
            next_slice = min((seconds - spent) / 2, _LONGEST_SLICE)
            more = max(int(next_slice * state["nodes"] / spent), _FEWEST_NODES)
