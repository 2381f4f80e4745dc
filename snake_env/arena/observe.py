"""The arena's observations, all in the snake's own frame."""

import math

import numpy as np
from numpy import float32

from snake_env.arena.board import (
    PELLET,
    Board,
    Params,
    first_pellet,
    head_of,
    in_frame_of,
    is_obstacle,
    next_near,
    things_ahead,
    things_near,
    wall_gap,
)
from snake_env.arena.sectors import sense
from snake_env.engine.jit import inlined

RAYS, PELLETS, HEADS = 15, 3, 2
PELLETS_AT = 2 * RAYS
HEADS_AT = PELLETS_AT + 3 * PELLETS
RAYS_SIZE = HEADS_AT + 5 * HEADS + 1
SECTORS_SIZE, PIXELS = 12, 64
_ANGLES = np.radians(np.linspace(-105, 105, RAYS))
_AHEAD, _RIGHT = np.cos(_ANGLES), np.sin(_ANGLES)


@inlined
def sight(params: Params) -> float:
    return 2 * params.sensor_radius


@inlined
def observe_sectors(
    params: Params, board: Board, scratch: np.ndarray, out: np.ndarray, i: int
) -> None:
    for sector, threats in enumerate(sense(params, board, params.player)):
        for kind, threat in enumerate(threats):
            out[i, 4 * sector + kind] = threat


@inlined
def observe_rays(
    params: Params, board: Board, scratch: np.ndarray, out: np.ndarray, i: int
) -> None:
    snake, vector, reach = board.snakes[params.player], out[i], sight(params)
    for entry in range(RAYS_SIZE):
        vector[entry] = 0
    left, top = min(snake.x, reach), min(snake.y, reach)
    right, bottom = min(params.width - snake.x, reach), min(params.height - snake.y, reach)
    heading_x, heading_y = snake.dx, snake.dy
    for ray in range(RAYS * (min(left, top, right, bottom) < reach)):
        dx = _AHEAD[ray] * heading_x - _RIGHT[ray] * heading_y
        dy = _AHEAD[ray] * heading_y + _RIGHT[ray] * heading_x
        across, down = right if dx > 0 else left, bottom if dy > 0 else top
        # The wall that the ray meets first, found with one division.
        sideways = across * abs(dy) < down * abs(dx)
        distance = (across if sideways else down) / max(abs(dx if sideways else dy), 1e-9)
        vector[ray] = min(max(1 - distance / reach, 0.0), 1.0)
    near = things_ahead(
        params, board, snake, reach + params.radius, 0.3 * reach + 2 * params.radius
    )
    while near.thing:
        index, thing, near = near.thing, board.things[near.thing], next_near(params, board, near)
        ahead, right = in_frame_of(snake, thing.x, thing.y)
        squared = ahead * ahead + right * right
        # Most of its own bones lie behind the fan.
        in_fan = ahead > -0.3 * abs(right) - 1.1 * params.radius
        if (
            in_fan
            and squared < (reach + params.radius) ** 2
            and is_obstacle(params, board, index, params.player)
        ):
            for ray in range(RAYS):
                along = ahead * _AHEAD[ray] + right * _RIGHT[ray]
                half_chord = params.radius**2 - squared + along * along
                if half_chord > 0 and along > 0:
                    nearness = float32(min(1 - (along - math.sqrt(half_chord)) / reach, 1.0))
                    vector[RAYS + ray] = max(vector[RAYS + ray], nearness)
    rank = (-1.0, 0)
    for slot in range(min(PELLETS, params.food)):
        rank = next_nearest(params, board, first_pellet(params), params.food, 1, rank)
        write_way(params, board, rank[1], vector, PELLETS_AT + 3 * slot)
    rank = (-1.0, 0)
    for slot in range(HEADS):
        rank = next_nearest(
            params, board, head_of(params, 0), len(board.snakes), params.max_length, rank
        )
        if rank[1]:
            at, other = HEADS_AT + 5 * slot, board.snakes[board.things[rank[1]].owner]
            write_way(params, board, rank[1], vector, at)
            vector[at + 3], vector[at + 4] = in_frame_of(
                snake, snake.x + other.dx, snake.y + other.dy
            )
    vector[RAYS_SIZE - 1] = snake.length / params.max_length


@inlined
def next_nearest(
    params: Params, board: Board, first: int, count: int, stride: int, after: tuple[float, int]
) -> tuple[float, int]:
    """Of these pellets or rival heads, the squared distance and index of the next after `after`."""
    snake, best = board.snakes[params.player], (math.inf, 0)
    for index in range(first, first + count * stride, stride):
        thing = board.things[index]
        if thing.owner == PELLET or (
            thing.owner != params.player and board.snakes[thing.owner].alive
        ):
            rank = ((thing.x - snake.x) ** 2 + (thing.y - snake.y) ** 2, index)
            is_later = (rank[0] > after[0]) | ((rank[0] == after[0]) & (index > after[1]))
            best = rank if is_later & (rank[0] < best[0]) else best
    return best


@inlined
def write_way(params: Params, board: Board, index: int, vector: np.ndarray, at: int) -> None:
    """The direction to a thing, and a nearness that is a half at the sensor's radius."""
    ahead, right = in_frame_of(
        board.snakes[params.player], board.things[index].x, board.things[index].y
    )
    distance = max(math.sqrt(ahead * ahead + right * right), 1e-9)
    vector[at], vector[at + 1] = ahead / distance, right / distance
    vector[at + 2] = params.sensor_radius / (params.sensor_radius + distance)


@inlined
def is_outside(params: Params, snake: np.record, ahead: float, right: float) -> bool:
    x = snake.x + ahead * snake.dx - right * snake.dy
    y = snake.y + ahead * snake.dy + right * snake.dx
    return wall_gap(params, x, y) < 0


@inlined
def observe_pixels(
    params: Params, board: Board, scratch: np.ndarray, out: np.ndarray, i: int
) -> None:
    """Heading up, with the head in the middle. Red: pellets; green: bones; blue: walls, heads."""
    snake, picture, reach = board.snakes[params.player], out[i], sight(params)
    unit = 2 * reach / PIXELS
    values = picture.reshape(3 * PIXELS**2)
    for place in range(len(values)):
        values[place] = 0
    for row in range(PIXELS):
        # The arena is convex, so a row has wall only at its two ends.
        ahead, first, last = reach - (row + 0.5) * unit, 0, PIXELS - 1
        while first <= last and is_outside(params, snake, ahead, (first + 0.5) * unit - reach):
            picture[row, first, 2] = 128
            first += 1
        while first < last and is_outside(params, snake, ahead, (last + 0.5) * unit - reach):
            picture[row, last, 2] = 128
            last -= 1
    radius = max(params.radius / unit, 0.75)
    near = things_near(params, board, snake.x, snake.y, math.sqrt(2) * (reach + radius * unit))
    while near.thing:
        index, thing, near = near.thing, board.things[near.thing], next_near(params, board, near)
        ahead, right = in_frame_of(snake, thing.x, thing.y)
        y, x = (reach - ahead) / unit - 0.5, (reach + right) / unit - 0.5
        for row in range(max(math.ceil(y - radius), 0), min(math.floor(y + radius) + 1, PIXELS)):
            for column in range(
                max(math.ceil(x - radius), 0), min(math.floor(x + radius) + 1, PIXELS)
            ):
                if (row - y) ** 2 + (column - x) ** 2 >= radius**2:
                    continue
                if thing.owner == PELLET:
                    picture[row, column, 0] = 255
                    continue
                shade = 128 if thing.owner == params.player else 255
                picture[row, column, 1] = max(picture[row, column, 1], shade)
                if index == head_of(params, thing.owner):
                    picture[row, column, 2] = 255
