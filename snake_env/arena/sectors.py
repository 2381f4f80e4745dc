"""The sector sensor: four threats in each of three 60 degree sectors, forward, left and right."""

import math

import numpy as np

from snake_env.arena.board import Board, Params, in_frame_of, wall_gap
from snake_env.arena.stretches import Look, next_stretch, stretches_near
from snake_env.compiler.jit import inlined
from snake_env.kit.fuzzy import membership
from snake_env.kit.spatial_index import NONE

FORWARD, LEFT, RIGHT = range(3)
# With equal radii, a snake that meets a wall square-on drives into it.
FORWARD_REACH = 1.1
_COS, _SIN = math.cos(math.pi / 6), 0.5
# A circling snake has bones exactly on its sectors' borders; rounding must not decide those.
_TIE = 1e-7
Threats = tuple[float, float, float, float]
Corners = tuple[float, float, float, float]


@inlined
def radius_of(params: Params, sector: int) -> float:
    return params.sensor_radius * (FORWARD_REACH if sector == FORWARD else 1.0)


@inlined
def sector_at(params: Params, ahead: float, right: float) -> int:
    """The sector that holds this point of the snake's frame, or -1."""
    sector = FORWARD if abs(right) * _COS <= ahead * _SIN + _TIE else LEFT if right < 0 else RIGHT
    inside = ahead >= -_TIE and ahead * ahead + right * right < radius_of(params, sector) ** 2
    return sector if inside else -1


@inlined
def corners_of(params: Params, dx: float, dy: float, sector: int) -> Corners:
    """From the head, the two far corners of the triangle inscribed in a sector."""
    radius = radius_of(params, sector)
    side = -_SIN if sector == LEFT else _SIN
    ahead, right = (_COS, -_SIN) if sector == FORWARD else (0.0, 2 * side)
    return (
        radius * (_COS * dx - side * dy),
        radius * (_COS * dy + side * dx),
        radius * (ahead * dx - right * dy),
        radius * (ahead * dy + right * dx),
    )


@inlined
def wall_cut(
    gap: float, out: tuple[float, float], along: tuple[float, float]
) -> tuple[float, float]:
    """Where a line `gap` from the head cuts a triangle: from and to, along the line.

    The far corners are `out` toward the line and `along` it. With no cut, from is more than to.
    """
    low, high = math.inf, -math.inf
    if out[0] > gap:
        low = high = along[0] * gap / out[0]
    if out[1] > gap:
        at = along[1] * gap / out[1]
        low, high = min(low, at), max(high, at)
    if (out[0] > gap) != (out[1] > gap):
        at = along[0] + (along[1] - along[0]) * (gap - out[0]) / (out[1] - out[0])
        low, high = min(low, at), max(high, at)
    return low, high


@inlined
def wall_threats(
    params: Params, snake: np.record, radius: float, corners: Corners
) -> tuple[float, float]:
    x1, y1, x2, y2 = corners
    x, y = min(max(snake.x, 0.0), params.width), min(max(snake.y, 0.0), params.height)
    least, walls, walls_meet = math.inf, 0, False
    for wall in range(4):
        sign = 1.0 if wall & 1 else -1.0
        if wall < 2:
            gap, start, end = params.width - x if wall & 1 else x, -y, params.height - y
            low, high = wall_cut(gap, (sign * x1, sign * x2), (y1, y2))
        else:
            gap, start, end = params.height - y if wall & 1 else y, -x, params.width - x
            low, high = wall_cut(gap, (sign * y1, sign * y2), (x1, x2))
        if max(low, start) <= min(high, end):
            walls, walls_meet = walls + 1, walls_meet or low < start or high > end
            least = min(least, gap**2 + min(max(0.0, low), high) ** 2)
    corner = 1.0 if walls_meet else 0.5 if walls > 1 else 0.0
    return membership(math.sqrt(least), radius, 0.0), corner


@inlined
def threats_of(params: Params, snake: np.record, sector: int, least: float, bones: int) -> Threats:
    radius = radius_of(params, sector)
    nearness = density = wall = corner = 0.0
    if bones:
        nearness = membership(math.sqrt(least), radius, 0.0)
        density = membership(bones, 0.0, math.floor(radius**2 / (6 * params.radius**2)))
    x1, y1, x2, y2 = corners = corners_of(params, snake.dx, snake.dy, sector)
    x, y = snake.x, snake.y
    if min(wall_gap(params, x + x1, y + y1), wall_gap(params, x + x2, y + y2)) < 0:
        wall, corner = wall_threats(params, snake, radius, corners)
    return nearness, density, wall, corner


@inlined
def sense(params: Params, board: Board, seat: int) -> tuple[Threats, Threats, Threats]:
    """For each sector: snake nearness, snake density, wall nearness, corner."""
    snake = board.snakes[seat]
    forward = left = right = 0
    to_forward = to_left = to_right = math.inf
    look = Look(snake.x, snake.y, radius_of(params, FORWARD), seat)
    stretch = stretches_near(params, board, look)
    while stretch.owner != NONE:
        for bone in range(stretch.start, stretch.stop):
            ahead, aside = in_frame_of(snake, board.bones[bone].x, board.bones[bone].y)
            if ahead < -_TIE:
                continue
            sector, squared = sector_at(params, ahead, aside), ahead * ahead + aside * aside
            if sector == FORWARD:
                forward, to_forward = forward + 1, min(to_forward, squared)
            elif sector == LEFT:
                left, to_left = left + 1, min(to_left, squared)
            elif sector == RIGHT:
                right, to_right = right + 1, min(to_right, squared)
        stretch = next_stretch(params, board, look, stretch.rest)
    return (
        threats_of(params, snake, FORWARD, to_forward, forward),
        threats_of(params, snake, LEFT, to_left, left),
        threats_of(params, snake, RIGHT, to_right, right),
    )
