"""The agent that follows one fixed cycle."""

from typing import NamedTuple

import numpy as np

from snake_agents.core.planner import Planner, PlannerState
from snake_agents.games.grid.moves import action_toward, may_head
from snake_env.compiler.jit import compiled, inlined
from snake_env.grid.board import (
    EDGE,
    FOOD,
    NEVER,
    Board,
    Params,
    content,
    offset,
    position,
    segment,
)
from snake_env.grid.rules import is_blocked
from snake_env.grid.track import sweep_place

_FLIP_ROWS, _FLIP_COLUMNS, _TRANSPOSE, _BACKWARD = 1, 2, 4, 8


class Sweep(NamedTuple):
    #: Which of the 16 mirror images of the sweep a board uses, in entry 0.
    image: np.ndarray


@compiled
def place_of(board: Board, image: int, cell: int) -> int:
    height, width = board.state.height, board.state.width
    row, column = position(board, cell)
    row = height - 1 - row if image & _FLIP_ROWS else row
    column = width - 1 - column if image & _FLIP_COLUMNS else column
    if image & _TRANSPOSE:
        row, column, height, width = column, row, width, height
    place = sweep_place(row, column, height, width)
    return -place if image & _BACKWARD else place


@inlined
def skipped(board: Board, image: int, start: int, end: int) -> int:
    """The cells of the sweep between these two."""
    gap = place_of(board, image, end) - place_of(board, image, start) - 1
    return gap % (board.state.height * board.state.width)


@inlined
def best_heading(params: Params, board: Board, image: int) -> tuple[int, int]:
    """The free way that skips the fewest cells, and their number."""
    best, least = board.state.heading, board.state.frame
    for heading in range(4):
        cell = board.state.head + offset(board, heading)
        if content(board, cell) < EDGE and not is_blocked(board, cell):
            gap = skipped(board, image, board.state.head, cell)
            if gap == 1 and content(board, cell) == FOOD:
                gap = -1  # the corner that an odd board's cycle leaves out
            if gap < least and may_head(params, board, heading):
                best, least = heading, gap
    return best, max(least, 0)


@inlined
def follow_sweep(params: Params, board: Board, sweep: Sweep, tools: None, is_new: bool) -> int:
    if is_new:  # take the image on which the snake already lies, or most nearly
        least = NEVER
        for image in range(16):
            gaps = best_heading(params, board, image)[1]
            for place in range(1, board.state.length):
                gaps += skipped(board, image, segment(board, place), segment(board, place - 1))
            if gaps < least:
                sweep.image[0], least = image, gaps
    return action_toward(params, board, best_heading(params, board, sweep.image[0])[0])


class Zigzag(Planner):
    """Sweeps column by column and comes back along one row. Fills any open board."""

    decide = follow_sweep

    def new_state(self, boards: Board) -> PlannerState:
        return PlannerState(Sweep(np.zeros((len(boards.state), 1), np.int64)))
