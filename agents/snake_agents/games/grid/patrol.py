"""The agent that laps the board."""

from typing import NamedTuple

import numpy as np

from snake_agents.core.planner import Planner, PlannerState
from snake_agents.games.grid.moves import action_toward, may_head
from snake_env.compiler.jit import inlined
from snake_env.grid.board import EDGE, UP, Board, Params, content, offset
from snake_env.grid.rules import is_blocked


class Course(NamedTuple):
    #: The heading that it keeps to for as long as it can, in entry 0.
    heading: np.ndarray


@inlined
def is_open(params: Params, board: Board, heading: int) -> bool:
    # Not `neighbour`: a patrol turns at the edge even where it could cross.
    is_free = not is_blocked(board, board.state.head + offset(board, heading))
    return is_free and may_head(params, board, heading)


@inlined
def patrolling_action(
    params: Params, board: Board, course: Course, tools: None, is_new: bool
) -> int:
    # It cannot turn on the spot, so with the edge on its right it must peel off to turn round.
    left = (board.state.heading + 3) & 3
    edge_on_right = content(board, board.state.head - offset(board, left)) == EDGE
    peels_off = edge_on_right and is_open(params, board, left)
    if is_new:
        course.heading[0] = UP
    for _ in range(4):
        heading = course.heading[0]
        if is_open(params, board, heading) and (heading == left or not peels_off):
            return action_toward(params, board, heading)
        course.heading[0] = (heading + 1) & 3
    return 0


class Patrol(Planner):
    """Clockwise laps: up, right, down and left in turn, each for as long as it can."""

    decide = patrolling_action

    def new_state(self, boards: Board) -> PlannerState:
        return PlannerState(Course(np.zeros((len(boards.state), 1), np.int64)))
