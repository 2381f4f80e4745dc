"""The agent that never loses the way to its tail."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np

from snake_agents.core.planner import Fallback, Planner, PlannerState
from snake_agents.games.grid.escape import escaping_action, new_escape
from snake_agents.games.grid.heuristics import MANHATTAN, built_in_estimate
from snake_agents.games.grid.lanes import has_exit, keeps_to_lanes, lanes_are_whole, lay_lanes
from snake_agents.games.grid.moves import action_toward, may_head, noise
from snake_agents.games.grid.plan import LanePlan, adopt, new_lane_plans, next_heading, still_holds
from snake_agents.games.grid.round_trip import Flow, new_flow, round_trip
from snake_agents.games.grid.scratch import Scratch, is_safe, new_scratch
from snake_agents.games.grid.search import (
    ANY_HEADING,
    BEST_FIRST,
    Query,
    Workspace,
    new_workspace,
    search,
    write_path,
)
from snake_agents.games.grid.thoughts import draw_lanes, draw_plan
from snake_env.compiler.intrinsics import pick
from snake_env.compiler.jit import compiled, inlined
from snake_env.engine.scene import Scene
from snake_env.grid.board import (
    NEVER,
    Board,
    Params,
    content,
    copy_board,
    food_distance,
    neighbour,
    offset,
    tail,
)
from snake_env.grid.rules import is_blocked

# The most foods to which a round trip is tried on one step.
_ROUND_TRIPS = 4
#: In place of an action: no move leads to the tail.
SHUT_IN = -1
#: Its notes on a plan. due: the step of the plan on which the filler plans its tour anew
NOTES = ("whole_lanes", "lapping", "due")


class Tools(NamedTuple):
    space: Workspace
    scratch: Scratch
    flow: Flow
    trial: np.ndarray
    #: The share of the board under which the snake need not keep to the lanes.
    short: float


def new_tools(boards: Board, short: float = 0.0) -> Tools:
    cells = boards.cells.shape[1]
    space, trial = new_workspace(cells, cells), np.zeros(2 * cells, np.uint8)
    return Tools(space, new_scratch(boards), new_flow(cells), trial, short)


@inlined
def keeps_plan(params: Params, board: Board, plan: LanePlan, is_new: bool) -> bool:
    if is_new:
        lay_lanes(board, plan.exits)
        plan.notes.whole_lanes, plan.notes.steps = lanes_are_whole(board), 0
    return still_holds(plan, params, board)


@inlined
def safe_action(params: Params, board: Board, plan: LanePlan, tools: Tools, is_new: bool) -> int:
    holds = keeps_plan(params, board, plan, is_new)
    if (holds and not plan.notes.lapping) or plan_safely(params, board, plan, tools, holds):
        return action_toward(params, board, next_heading(plan))
    return SHUT_IN


@compiled
def plan_safely(params: Params, board: Board, plan: LanePlan, tools: Tools, holds: bool) -> bool:
    """Adopt a safe path to food. If there is none, keep the plan that `holds`, or play for time.

    Return False if no move leads to the tail.
    """
    is_short = board.state.length * params.food < tools.short * board.state.room
    wants_lanes = plan.notes.whole_lanes != 0 and not is_short
    in_lanes = wants_lanes and keeps_to_lanes(board, plan.exits)
    # Joining the lanes wins the game, so it comes before any meal that can wait.
    stays_in_lanes = in_lanes or (wants_lanes and board.state.hunger < board.state.room)
    size = 0 if is_short else safe_meal(params, board, tools, plan.exits)
    if not size and not stays_in_lanes:
        size = free_meal(params, board, tools)
    if adopt_trial(plan, board, tools, size):
        return True
    if not in_lanes:
        return stall(params, board, plan, tools)
    if not holds:
        plan.notes.lapping = True
        adopt(plan, board, plan_lap(board, plan, tools.scratch))
    return True


@inlined
def adopt_trial(plan: LanePlan, board: Board, tools: Tools, size: int) -> bool:
    """Adopt the path to food in `tools.trial`, if it has any steps."""
    if size:
        for step in range(size):
            plan.headings[step] = tools.trial[step]
        plan.notes.lapping = False
        adopt(plan, board, size)
    return size > 0


@compiled
def free_meal(params: Params, board: Board, tools: Tools) -> int:
    """As `safe_meal`, by any exits; failing that, a round trip."""
    size = safe_meal(params, board, tools, tools.space.all_exits)
    # A lone head is its own tail, and needs no way back.
    for slot in range(min(board.state.food_count, _ROUND_TRIPS) * (board.state.length > 1)):
        size = size or round_trip(params, board, board.foods[slot], tools.flow, tools.trial)
    return size


@compiled
def safe_meal(params: Params, board: Board, tools: Tools, exits: np.ndarray) -> int:
    """Write the shortest path to food by these exits in `tools.trial`, and return its length.

    Return 0 if there is none, or if the snake would lose the way to its tail.
    """
    guide, budget = (MANHATTAN, MANHATTAN), int(np.int64(board.state.frame))
    query = Query(BEST_FIRST, guide, False, budget, NEVER, NEVER, ANY_HEADING)
    result = search(params, board, tools.space, query, exits, built_in_estimate)
    size = write_path(tools.space.nodes, result.node, tools.trial) if result.found else 0
    # Where no hunger ends the game, one last meal is better than circling for ever.
    gives_up = board.state.patience == NEVER and board.state.hunger > 8 * board.state.room
    if size and (gives_up or is_safe(params, board, tools.scratch, tools.trial[:size])):
        return size
    return 0


@inlined
def plan_lap(board: Board, plan: LanePlan, scratch: Scratch) -> int:
    """Write a lap that takes the exit entered longest ago. It passes a way to every free cell."""
    copy, cell, state = pick(scratch.boards, 0), board.state.head, board.state
    copy_board(board, copy)
    for step in range(state.room):
        oldest = NEVER
        for heading in range(4):
            age = 2 * content(copy, cell + offset(board, heading))
            if age < 0:  # food that was not safe to eat: only if the other exit is blocked
                age = 2 * (state.clock + step - state.length + 1) + 1
            if has_exit(plan.exits, cell, heading) and age < oldest:
                plan.headings[step], oldest = heading, age
        cell += offset(board, int(np.int64(plan.headings[step])))
        copy.cells[cell] = state.clock + step + 1
    return state.room


@inlined
def stall(params: Params, board: Board, plan: LanePlan, tools: Tools) -> bool:
    """Adopt the move that best plays for time, of those that lead to the tail, if any does."""
    state, best_merit = board.state, (False, -1.0)
    for heading in range(4):
        cell, tools.trial[0] = neighbour(params, board, state.head, heading), heading
        if is_blocked(board, cell) or not may_head(params, board, heading):
            continue
        # Any cell but the tail's changes the loop that the snake is on, which may open a way to
        # food. So does noise, which grows with hunger.
        change = (cell != tail(board)) + noise(board, heading) * state.hunger / state.room
        joins_lanes = plan.notes.whole_lanes * has_exit(plan.exits, state.head, heading) > 0
        merit = (joins_lanes, change + 0.1 * food_distance(params, board, cell))
        if merit > best_merit and is_safe(params, board, tools.scratch, tools.trial[:1]):
            plan.headings[0], best_merit = heading, merit
    adopt(plan, board, 1 if best_merit[1] >= 0 else 0)
    return plan.notes.steps > 0


class Safe(Planner):
    """The shortest path to food, but only if the tail can be reached afterwards."""

    decide: ClassVar[Callable] = safe_action
    fallbacks: ClassVar = {SHUT_IN: Fallback(escaping_action, new_escape)}

    def new_state(self, boards: Board) -> PlannerState:
        # A snake that covers under a tenth of the board cuts nothing off.
        return PlannerState(new_lane_plans(boards, *NOTES), new_tools(boards, short=0.1))

    def likely_fallbacks(self) -> list[int]:
        """Only a level's start, or a move that it did not choose, can shut the snake in."""
        config = self.batch.game.config
        return [SHUT_IN] if config.level is not None or config.sticky else []

    def draw_thoughts(self, scene: Scene) -> None:
        plan, view = self.planner_state.memory, self.batch.view(0)
        if plan.notes["whole_lanes"][0]:
            draw_lanes(scene, plan, view)
        draw_plan(scene, plan, view)
