"""The observations of the whole board with its border: `grid` and `pixels`."""

import numpy as np
from numpy import float32, int32, uint8, uintp

from snake_env.compiler.intrinsics import pick
from snake_env.compiler.jit import inlined
from snake_env.grid.board import EDGE, EMPTY, FOOD, WALL, Board, Params, content, free_in, segment
from snake_env.grid.observe import hunger_share

WALLS, FOODS, HEAD, ORDER, HUNGER = range(5)
PLANES = 5


def pixel_scale(frame: tuple[int, int]) -> int:
    """Pixels for a cell: about 84 a side in all, and never under the 36 that CnnPolicy needs."""
    return max(84 // max(frame), -(-36 // min(frame)))


@inlined
def least_wall(params: Params) -> int:
    """The least cell value that is drawn as a wall: a border that can be crossed is not."""
    return WALL if params.wrap else EDGE


@inlined
def is_as_open_as(board: Board, other: Board) -> bool:
    """Whether both have the same border, and no other wall."""
    one, two = board.state, other.state
    is_alike = one.height == two.height and one.width == two.width
    return is_alike and one.room == two.room == one.height * one.width


@inlined
def observe_grid(
    params: Params, board: Board, scratch: np.ndarray, out: np.ndarray, i: int
) -> None:
    state, frame, planes = board.state, board.state.frame, out[i].flat
    wall, hunger = int32(least_wall(params)), uint8(float32(255) * hunger_share(board))
    layout = pick(params.layouts, 0)  # all boards share it, so it is in the processor's cache
    cells = layout.cells if is_as_open_as(board, layout) else board.cells
    for cell in range(frame):
        planes[WALLS * frame + cell] = uint8(255) if cells[cell] >= wall else uint8(0)
    for cell in range(FOODS * frame, HUNGER * frame):
        planes[cell] = 0
    for cell in range(HUNGER * frame, PLANES * frame):
        planes[cell] = hunger
    for slot in range(state.food_count):
        planes[FOODS * frame + board.foods[slot]] = 255
    planes[HEAD * frame + state.head] = 255 - 32 * state.heading
    # 255 - floor(255 * place / length), in fixed point
    per_place = (255 << 32) // state.length + 1
    for place in range(state.length):
        planes[ORDER * frame + segment(board, place)] = 255 - ((place * per_place) >> 32)


@inlined
def observe_pixels(
    params: Params, board: Board, scratch: np.ndarray, out: np.ndarray, i: int
) -> None:
    state, height, width = board.state, out.shape[1], out.shape[2]
    scale = width // state.stride
    lines = out[i].reshape(height, 3 * width)
    for row in range(height // scale):
        top = lines[row * scale]
        for column in range(state.stride):
            red, green, blue = colour_of(params, board, row * state.stride + column)
            for x in range(column * scale, (column + 1) * scale):
                top[uintp(3 * x)], top[uintp(3 * x + 1)], top[uintp(3 * x + 2)] = red, green, blue
        for y in range(row * scale + 1, (row + 1) * scale):
            copy = lines[y]
            for x in range(len(top)):
                copy[x] = top[x]


@inlined
def colour_of(params: Params, board: Board, cell: int) -> tuple[int, int, int]:
    value = content(board, cell)
    if value == FOOD:
        return 255, 0, 0
    if value >= least_wall(params):
        return 128, 128, 128
    if cell == board.state.head:
        return 64 * board.state.heading, 255, 255
    if EMPTY < value < EDGE:
        return 0, 64 + 191 * free_in(board, cell) // board.state.length, 0
    return 0, 0, 0
