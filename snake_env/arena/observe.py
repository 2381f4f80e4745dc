"""The arena's vector observations, in the snake's own frame."""

import math

import numpy as np
from numpy import float32, uintp

from snake_env.arena.board import Board, Params, heads_of, in_frame_of, pellets_of, sight, wall_gap
from snake_env.arena.rays import RAYS, cast_at_bones, cast_at_walls
from snake_env.arena.sectors import sense
from snake_env.compiler.jit import inlined
from snake_env.kit.spatial_index import NONE, rank_nearest, ranked

PELLETS, HEADS = 3, 2
PELLETS_AT = 2 * RAYS
HEADS_AT = PELLETS_AT + 3 * PELLETS
RAYS_SIZE = HEADS_AT + 5 * HEADS + 1
SECTORS_SIZE = 12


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
    snake, vector = board.snakes[uintp(params.player)], out[i]
    for entry in range(RAYS_SIZE):
        vector[entry] = 0
    if wall_gap(params, snake.x, snake.y) < sight(params):
        cast_at_walls(params, snake, vector)
    cast_at_bones(params, board, vector)
    rank_nearest(pellets_of(params, board), snake.x, snake.y, NONE, scratch, PELLETS)
    for place in range(min(PELLETS, params.food)):
        pellet = board.pellets[uintp(ranked(scratch, place))]
        write_way(params, snake, pellet, vector, PELLETS_AT + 3 * place)
    rank_nearest(heads_of(params, board), snake.x, snake.y, params.player, scratch, HEADS)
    for place in range(HEADS):
        if ranked(scratch, place) != NONE:
            rival, at = board.snakes[uintp(ranked(scratch, place))], HEADS_AT + 5 * place
            write_way(params, snake, rival, vector, at)
            heading = in_frame_of(snake, snake.x + rival.dx, snake.y + rival.dy)
            vector[at + 3], vector[at + 4] = heading
    vector[RAYS_SIZE - 1] = snake.length / params.max_length


@inlined
def write_way(
    params: Params, snake: np.record, thing: np.record, vector: np.ndarray, at: int
) -> None:
    """The direction to a thing, and a nearness that is a half at the sensor's radius."""
    ahead, right = in_frame_of(snake, thing.x, thing.y)
    x, y, radius = float32(ahead), float32(right), float32(params.sensor_radius)
    distance = max(float32(math.sqrt(x * x + y * y)), float32(1e-9))
    vector[at], vector[at + 1] = x / distance, y / distance
    vector[at + 2] = radius / (radius + distance)
