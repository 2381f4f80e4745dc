"""The agents `dfs`, `bfs` and `astar`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from snake_agents.core.agent import Env
from snake_agents.core.planner import Planner, PlannerState
from snake_agents.games.grid.heuristics import (
    DIRECTION,
    MANHATTAN,
    built_in_estimate,
    parse_heuristic,
)
from snake_agents.games.grid.moves import action_toward
from snake_agents.games.grid.own_heuristic import Heuristic
from snake_agents.games.grid.plan import Plan, adopt, new_plans, next_heading, still_holds
from snake_agents.games.grid.search import (
    ANY_HEADING,
    BEST_FIRST,
    BREADTH_FIRST,
    DEPTH_FIRST,
    MAX_BUDGET,
    Query,
    Workspace,
    longest_survival,
    new_workspace,
    search,
    write_path,
)
from snake_agents.games.grid.thoughts import draw_plan
from snake_env.compiler.jit import inlined
from snake_env.engine.scene import PLAYERS, Scene, centres_of
from snake_env.engine.user_faults import compiling_functions
from snake_env.grid.board import NEVER, Board, Params
from snake_env.support import checks
from snake_env.user_files.references import is_reference

COUNTS = ("searches", "nodes", "paths", "path_steps", "ran_out")
_SPARE_BUDGET, _NODES_A_CALL = 1000, 2**21


class Tools(NamedTuple):
    order: int
    heuristics: tuple[int, int]
    keeps_shortest: bool
    budget: int
    space: Workspace


def search_follower(estimate: Callable) -> Callable:
    """A planner's `decide`, whose searches use this heuristic."""

    @inlined
    def follow_search(params: Params, board: Board, plan: Plan, tools: Tools, is_new: bool) -> int:
        notes, space = plan.notes, tools.space
        if is_new:
            notes.searches = notes.nodes = notes.paths = notes.path_steps = notes.ran_out = 0
        if is_new or not still_holds(plan, params, board):
            notes.earlier = space.searches[0]  # the searches before those for this plan
            size = plan_path(params, board, plan, tools, estimate)
            notes.searches += 1
            notes.paths += size > 0
            notes.path_steps += size
            if not size:
                plan.headings[0] = longest_survival(params, board, space, tools.budget, estimate)
            adopt(plan, board, max(size, 1))
        return action_toward(params, board, next_heading(plan))

    return follow_search


@inlined
def plan_path(params: Params, board: Board, plan: Plan, tools: Tools, estimate: Callable) -> int:
    """Write a path to food in the plan, and return its length; 0 if none is found.

    Visiting each cell once is cheap, and misses only paths that wait for the body to move away.
    So whole states are told apart in a second pass, if such a path could be the one wanted.
    """
    size, budget = NEVER, tools.budget
    for whole_states in (False, True):
        query = Query(tools.order, tools.heuristics, whole_states, budget, size, NEVER, ANY_HEADING)
        result = search(params, board, tools.space, query, tools.space.all_exits, estimate)
        budget -= result.expanded
        plan.notes.nodes += result.expanded
        plan.notes.ran_out += result.ran_out
        if result.found:
            size = write_path(tools.space.nodes, result.node, plan.headings)
        if (
            result.ran_out
            or result.wait_bound >= size
            or (result.found and not tools.keeps_shortest)
        ):
            break
    return 0 if size == NEVER else size


class Searcher(Planner):
    decide = search_follower(built_in_estimate)
    order: int
    heuristics = (MANHATTAN, MANHATTAN)

    def __init__(self, env: Env, budget: int | None = None) -> None:
        self.budget = None if budget is None else checks.whole("budget", budget, 1, MAX_BUDGET)
        super().__init__(env)

    def new_state(self, boards: Board) -> PlannerState:
        budget = self.budget or boards.cells.shape[1] + _SPARE_BUDGET
        self.boards_a_call = min(self.boards_a_call, max(_NODES_A_CALL // budget, 1))
        keeps_shortest = self.order != DEPTH_FIRST and DIRECTION not in self.heuristics
        space = new_workspace(boards.cells.shape[1], budget)
        tools = Tools(self.order, self.heuristics, keeps_shortest, budget, space)
        return PlannerState(new_plans(boards, "earlier", *COUNTS), tools)

    def counts(self) -> dict[str, np.ndarray]:
        return {name: self.planner_state.memory.notes[name].copy() for name in COUNTS}

    def draw_thoughts(self, scene: Scene) -> None:
        """The cells that the last search explored, and the plan."""
        plan, seen = self.planner_state.memory, self.planner_state.tools.space.seen
        cells = np.unique(seen["cell"][seen["search"] > plan.notes["earlier"][0]])
        scene.floor().tiles(centres_of(self.batch.view(0).positions(cells)), PLAYERS[1], 0.22)
        draw_plan(scene, plan, self.batch.view(0))


class DepthFirst(Searcher):
    """Depth-first search: long paths to food, found with few nodes."""

    order = DEPTH_FIRST


class BreadthFirst(Searcher):
    """Breadth-first search: shortest paths to food, found with many nodes."""

    order = BREADTH_FIRST


class AStar(Searcher):
    """A* search: shortest paths to food, found with few nodes."""

    order = BEST_FIRST
    own: Heuristic | None = None

    def __init__(
        self,
        env: Env,
        heuristic: str | Sequence[str] | Callable = "manhattan",
        budget: int | None = None,
    ) -> None:
        if callable(heuristic) or is_reference(heuristic):
            self.own = Heuristic.of(heuristic)
        else:
            self.heuristics = parse_heuristic(heuristic)
        super().__init__(env, budget)

    def decider(self) -> Callable:
        return (
            search_follower(self.own.compiled(self.batch.game)) if self.own else super().decider()
        )

    def compile(self) -> Callable:
        with compiling_functions([self.own] if self.own else []):
            return super().compile()

    def act(self, observations: ArrayLike, count: int) -> np.ndarray:
        try:
            return super().act(observations, count)
        except Exception as error:
            if self.own is None:
                raise
            raise self.own.explained(error, self.batch) from None
