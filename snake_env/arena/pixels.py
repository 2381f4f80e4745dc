"""The small picture that a snake sees of what is round it."""

import math

import numpy as np
from numpy import uintp

from snake_env.arena.board import Board, Params, in_frame_of, pellets_of, sight, wall_gap
from snake_env.arena.stretches import Look, next_stretch, stretches_near
from snake_env.compiler.jit import inlined
from snake_env.kit.spatial_index import NONE, next_near, things_near

PIXELS = 64
_RED, _GREEN, _BLUE = range(3)


@inlined
def observe_pixels(
    params: Params, board: Board, scratch: np.ndarray, out: np.ndarray, i: int
) -> None:
    """Heading up, with the head in the middle. Red: pellets; green: bones; blue: walls, heads."""
    snake, picture, pellets = board.snakes[params.player], out[i], pellets_of(params, board)
    values = picture.reshape(3 * PIXELS**2)
    for place in range(len(values)):
        values[place] = 0
    reach = math.sqrt(2) * (sight(params) + max(params.radius, pixel_side(params)))
    if wall_gap(params, snake.x, snake.y) < reach:
        paint_walls(params, snake, picture)
    near = things_near(pellets, snake.x, snake.y, reach)
    while near.thing != NONE:
        paint_disc(params, snake, board.pellets[near.thing], picture, _RED, 255)
        near = next_near(pellets, near)
    look = Look(snake.x, snake.y, reach, NONE)
    stretch = stretches_near(params, board, look)
    while stretch.owner != NONE:
        shade = 128 if stretch.owner == params.player else 255
        for bone in range(stretch.start, stretch.stop):
            paint_disc(params, snake, board.bones[bone], picture, _GREEN, shade)
            if bone == stretch.head:
                paint_disc(params, snake, board.bones[bone], picture, _BLUE, 255)
        stretch = next_stretch(params, board, look, stretch.rest)


@inlined
def pixel_side(params: Params) -> float:
    return 2 * sight(params) / PIXELS


@inlined
def paint_walls(params: Params, snake: np.record, picture: np.ndarray) -> None:
    """Paint what lies beyond the walls. The arena is convex, so that is at a row's two ends."""
    side = pixel_side(params)
    right = side / 2 - sight(params)
    for row in range(PIXELS):
        ahead = sight(params) - (row + 0.5) * side
        x = snake.x + ahead * snake.dx - right * snake.dy
        y = snake.y + ahead * snake.dy + right * snake.dx
        by_x = columns_inside(x, -side * snake.dy, params.width)
        by_y = columns_inside(y, side * snake.dx, params.height)
        for column in range(max(by_x[0], by_y[0])):
            picture[row, column, _BLUE] = 128
        for column in range(uintp(min(by_x[1], by_y[1])), uintp(PIXELS)):
            picture[row, column, _BLUE] = 128


@inlined
def columns_inside(start: float, stride: float, size: float) -> tuple[int, int]:
    """The range of columns for which `start + column * stride` is from 0 to `size`."""
    per_unit = 1 / (stride or 1e-30)
    low, high = -start * per_unit, (size - start) * per_unit
    first, stop = np.ceil(min(low, high)), np.floor(max(low, high)) + 1
    return int(min(max(first, 0), PIXELS)), int(min(max(stop, 0), PIXELS))


@inlined
def paint_disc(
    params: Params, snake: np.record, thing: np.record, picture: np.ndarray, plane: int, shade: int
) -> None:
    side, (ahead, right) = pixel_side(params), in_frame_of(snake, thing.x, thing.y)
    y, x = (sight(params) - ahead) / side - 0.5, (sight(params) + right) / side - 0.5
    radius = max(params.radius / side, 0.75)
    left, stop = max(math.ceil(x - radius), 0), max(min(math.floor(x + radius) + 1, PIXELS), 0)
    for row in range(max(math.ceil(y - radius), 0), min(math.floor(y + radius) + 1, PIXELS)):
        values = picture[row, :, plane]
        for column in range(uintp(left), uintp(stop)):
            inside = (row - y) ** 2 + (column - x) ** 2 < radius**2
            values[column] = max(values[column], shade * inside)
