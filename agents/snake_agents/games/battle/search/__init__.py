"""The agents `flood` and `minimax`, which are one search at two depths."""

import functools
import math
from abc import abstractmethod
from collections.abc import Callable
from time import perf_counter

import numpy as np
from numpy.typing import ArrayLike

from snake_agents.core.agent import Env
from snake_agents.core.deadline import time_left
from snake_agents.core.planner import Planner, PlannerState
from snake_agents.core.thoughts import Bars
from snake_agents.games.battle.search.deepening import decide
from snake_agents.games.battle.search.judge import CONSTRICTOR, FLOOD, learnt
from snake_agents.games.battle.search.network import shipped_networks
from snake_agents.games.battle.search.thoughts import draw_land
from snake_agents.games.battle.search.tree import MAX_DEPTH, Judgement, Tree, new_tree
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


class Searcher(Planner):
    decide = decide
    depth: int
    nodes: int

    @abstractmethod
    def judgement(self) -> Judgement: ...

    def new_state(self, boards: Board) -> PlannerState:
        tree = new_tree(self.batch.game.params, self.judgement(), min(self.nodes, _MOST_HINTS))
        tree.state["most_turns"] = self.depth
        return PlannerState(None, tree)

    def draw_thoughts(self, scene: Scene) -> Bars | None:
        return draw_land(self, scene)


class Flood(Searcher):
    """Looks one move ahead, for the most cells that it reaches first, and for food."""

    depth = nodes = 1

    def judgement(self) -> Judgement:
        return FLOOD


class Minimax(Searcher):
    """Alpha-beta search over the moves of all snakes, as deep as its nodes or its time allow."""

    def __init__(
        self, env: Env, nodes: int | None = None, ms: float | None = None, depth: int | None = None
    ) -> None:
        """It stops at the first limit that it meets, or when a server needs the move."""
        self.nodes = _NO_LIMIT if nodes is None else checks.whole("nodes", nodes, 1)
        self.seconds = math.inf if ms is None else checks.number("ms", ms, 0) / 1000
        self.depth = MAX_DEPTH if depth is None else checks.whole("depth", depth, 1, MAX_DEPTH)
        self._has_limit = (nodes, ms, depth) != (None, None, None)
        super().__init__(env)

    def judgement(self) -> Judgement:
        return CONSTRICTOR if self.batch.game.params.constrictor else learnt(shipped_networks())

    def compile(self) -> Callable:
        return functools.partial(_search, super().compile())

    def act(self, observations: ArrayLike, count: int) -> np.ndarray:
        seconds = min(self.seconds, time_left() / self.batch.count)
        nodes = self.nodes if self._has_limit or seconds < math.inf else USUAL_NODES
        with self.batch.lock:
            self._follow_env()  # first, since new trees have no budget
            self.boards_a_call = max(_MOST_IN_ONE_SLICE // nodes, 1)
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
    state["budget"] = budget  # for the next boards
