"""The agent that fills the board in few steps.

It keeps to the lanes, where it cannot die, so all its thought goes into speed. For each meal a
beam search weighs the length of a path against the shape that it leaves behind. Where walls break
the lanes, it plans a tour instead.
"""

from typing import ClassVar, NamedTuple

from snake_agents.core.agent import Env
from snake_agents.core.planner import Fallback, PlannerState
from snake_agents.games.grid import safe
from snake_agents.games.grid.filler.beam import Beam, best_path, new_beam
from snake_agents.games.grid.filler.tour import Tour, new_tour, plan_tour
from snake_agents.games.grid.moves import action_toward
from snake_agents.games.grid.plan import LanePlan, adopt, new_lane_plans, next_heading
from snake_agents.games.grid.scratch import Scratch, new_scratch
from snake_env.compiler.jit import inlined
from snake_env.grid.board import WALL, Board, Params
from snake_env.support import checks

MAX_WIDTH = 1024
# In place of an action: play as `safe` does; plan a tour.
_AS_SAFE, _TOUR = -2, -3
_CELLS_A_CALL = 2**15


class Tools(NamedTuple):
    beam: Beam
    scratch: Scratch


@inlined
def filling_action(params: Params, board: Board, plan: LanePlan, tools: Tools, is_new: bool) -> int:
    holds, notes = safe.keeps_plan(params, board, plan, is_new), plan.notes
    if not notes.whole_lanes:
        notes.lapping = False
        if not holds or notes.done >= notes.due:
            return _TOUR
    elif not holds:
        size = best_path(params, board, plan, tools.beam, tools.scratch)
        if not size:  # a beam can miss the food; a lap cannot
            return _AS_SAFE
        notes.lapping = False
        adopt(plan, board, size)
    return _AS_SAFE if notes.lapping else action_toward(params, board, next_heading(plan))


@inlined
def touring_action(params: Params, board: Board, plan: LanePlan, tour: Tour, is_new: bool) -> int:
    if plan_tour(params, board, plan, tour):
        return action_toward(params, board, next_heading(plan))
    plan.notes.steps = 0
    return _AS_SAFE


class Filler(safe.Safe):
    """Fills the board, in as few steps as it can. `width` is the number of paths in its beam."""

    decide = filling_action
    fallbacks: ClassVar = {
        _TOUR: Fallback(touring_action, new_tour),
        _AS_SAFE: Fallback(safe.safe_action, safe.new_tools),
        **safe.Safe.fallbacks,
    }

    def __init__(self, env: Env, width: int = 128) -> None:
        self.width = checks.whole("width", width, 1, MAX_WIDTH)
        super().__init__(env)

    def new_state(self, boards: Board) -> PlannerState:
        cells = boards.cells.shape[1]
        self.boards_a_call = max(_CELLS_A_CALL // cells, 1)
        tools = Tools(new_beam(cells, self.width), new_scratch(boards))
        return PlannerState(new_lane_plans(boards, *safe.NOTES), tools)

    def likely_fallbacks(self) -> list[int]:
        params = self.batch.game.params
        has_walls = params.walls or params.layout or WALL in params.layouts.cells
        return ([_TOUR, _AS_SAFE] if has_walls else []) + super().likely_fallbacks()
