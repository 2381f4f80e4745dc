"""The observations of the whole board with its border: `grid` and `pixels`."""

import numpy as np
from numpy import float32, int32, uint8, uintp

from snake_env.core.jit import inlined
from snake_env.grid.board import EDGE, EMPTY, FOOD, WALL, Board, Rules, content, free_in
from snake_env.grid.observe import hunger_share

WALLS, FOODS, HEAD, ORDER, HUNGER = range(5)
PLANES = 5


def pixel_scale(frame: tuple[int, int]) -> int:
    """Pixels for a cell: about 84 a side in all, and never under the 36 that CnnPolicy needs."""
    return max(84 // max(frame), -(-36 // min(frame)))


@inlined
def least_wall(rules: Rules) -> int:
    """A border that can be crossed is not shown as a wall."""
    return WALL if rules.wrap else EDGE


@inlined
def order_shade(steps_left: int32, per_step: float32) -> uint8:
    """Up to 255 at the head. Every cell's differs, for lengths up to 255."""
    return uint8(int32(float32(steps_left) * per_step + float32(0.999)))


@inlined
def observe_grid(rules: Rules, board: Board, scratch: np.ndarray, out: np.ndarray, i: int) -> None:
    state, frame = board.state, uintp(board.state.frame)
    planes = out[i].reshape(PLANES, state.frame)
    walls, foods, head, order, hunger = planes[0], planes[1], planes[2], planes[3], planes[4]
    wall, before_tail = int32(least_wall(rules)), int32(state.clock - state.length)
    per_step = float32(255) / float32(state.length)
    hunger_shade = uint8(float32(255) * hunger_share(board))
    for cell in range(frame):
        foods[cell] = 0
    for cell in range(frame):
        head[cell] = 0
    for cell in range(frame):
        hunger[cell] = hunger_shade
    for cell in range(frame):
        tick = board.cells[cell]
        walls[cell] = uint8(255) if tick >= wall else uint8(0)
        is_body = (tick > int32(EMPTY)) & (tick < int32(EDGE))
        order[cell] = order_shade(int32(tick - before_tail) if is_body else int32(0), per_step)
    for slot in range(state.food_count):
        foods[uintp(board.foods[slot])] = 255
    head[uintp(state.head)] = 255 - 32 * state.heading


@inlined
def observe_pixels(
    rules: Rules, board: Board, scratch: np.ndarray, out: np.ndarray, i: int
) -> None:
    state, height, width = board.state, out.shape[1], out.shape[2]
    scale = width // state.stride
    lines = out[i].reshape(height, 3 * width)
    for row in range(height // scale):
        top = lines[row * scale]
        for column in range(state.stride):
            red, green, blue = colour_of(rules, board, row * state.stride + column)
            for x in range(column * scale, (column + 1) * scale):
                top[uintp(3 * x)], top[uintp(3 * x + 1)], top[uintp(3 * x + 2)] = red, green, blue
        for y in range(row * scale + 1, (row + 1) * scale):
            copy = lines[y]
            for x in range(len(top)):
                copy[x] = top[x]


@inlined
def colour_of(rules: Rules, board: Board, cell: int) -> tuple[int, int, int]:
    value = content(board, cell)
    if value == FOOD:
        return 255, 0, 0
    if value >= least_wall(rules):
        return 128, 128, 128
    if cell == board.state.head:
        return 64 * board.state.heading, 255, 255
    if EMPTY < value < EDGE:
        return 0, 64 + 191 * free_in(board, cell) // board.state.length, 0
    return 0, 0, 0
