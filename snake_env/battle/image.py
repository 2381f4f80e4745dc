"""The observation `planes`: the whole board, with the head in the middle."""

import numpy as np
from numpy import uintp

from snake_env.battle.board import UP, Board, Params, own_snake, segment, span, way_between
from snake_env.compiler.jit import inlined

WALLS, FOODS, HAZARDS, BODY, RIVALS, STRONG_HEADS, WEAK_HEADS, HEALTH = range(8)
PLANES = 8


def planes_side(params: Params) -> int:
    """The picture's side. At least `PLANES`: SB3 takes the shortest axis for the channels."""
    longer = max(params.height, params.width)
    return max(longer if params.wrap else 2 * longer - 1, PLANES) | 1


@inlined
def observe_planes(
    params: Params, board: Board, scratch: np.ndarray, out: np.ndarray, i: int
) -> None:
    snake, side, planes = own_snake(params, board), out.shape[2], out[i].flat
    area = side * side
    for pixel in range(area):
        planes[pixel] = 255
    for pixel in range(area, HEALTH * area):
        planes[pixel] = 0
    health = _level(snake.health)
    for pixel in range(HEALTH * area, PLANES * area):
        planes[pixel] = health
    for cell in range(len(board.cells)):
        pixel = _pixel(params, snake, side, cell)
        planes[pixel] = 0
        planes[HAZARDS * area + pixel] = min(64 * board.hazards[cell], 255)
    for place in range(board.state.food):
        planes[FOODS * area + _pixel(params, snake, side, board.foods[place])] = 255
    for seat in range(board.state.starters):
        other = board.snakes[uintp(seat)]
        plane = BODY if seat == params.player else RIVALS
        for place in range(span(other) * other.alive):
            pixel = _pixel(params, snake, side, segment(board, seat, place))
            planes[plane * area + pixel] = min(63 + 4 * (other.length - place), 255)
        if other.alive and seat != params.player:
            plane = STRONG_HEADS if other.length >= snake.length else WEAK_HEADS
            planes[plane * area + _pixel(params, snake, side, other.head)] = _level(other.health)


@inlined
def _level(health: int) -> int:
    return 55 + 2 * health


@inlined
def _pixel(params: Params, snake: np.record, side: int, cell: int) -> int:
    """Where a cell lies in the picture. With relative actions it turns, so the snake faces up."""
    right, up = way_between(params, snake.head, cell)
    heading = UP if params.absolute else snake.heading
    if heading & 1:
        right, up = -up, right
    if heading & 2:
        right, up = -right, -up
    return (side // 2 - up) * side + side // 2 + right
