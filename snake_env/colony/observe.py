"""The one observation: the 9x9 cells around a head, row by row from the top left."""

import numpy as np

from snake_env.colony.board import LEARNER, SIGHT, Board, Params
from snake_env.engine.jit import float_copier, inlined

SIDE = 2 * SIGHT + 1
VIEW_SIZE = SIDE * SIDE
CENTRE = VIEW_SIZE // 2

_copy_row = float_copier(SIDE)


@inlined
def write_view(params: Params, cells: np.ndarray, head: int, view: np.ndarray) -> None:
    corner = head - SIGHT * params.stride - SIGHT
    for row in range(SIDE):
        _copy_row(cells, corner + row * params.stride, view, row * SIDE)


@inlined
def observe(params: Params, board: Board, scratch: np.ndarray, out: np.ndarray, i: int) -> None:
    write_view(params, board.cells, board.snakes[LEARNER].head, out[i])
