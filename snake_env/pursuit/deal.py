"""The start of an episode, and where a caught mouse comes back."""

import math

import numpy as np

from snake_env.engine.jit import compiled, inlined
from snake_env.engine.rng import Rng, uniform
from snake_env.pursuit.board import (
    CALM,
    CALM_BEYOND,
    MOUSE_SPEED,
    MOUSE_TURN,
    SEARCHING,
    TANK_SPEED,
    TANK_TURN,
    Board,
    Params,
    nearest,
)
from snake_env.pursuit.moods import pick_moods

_TRIES = 32


@compiled
def reset(params: Params, board: Board, rng: Rng) -> None:
    board.state.steps = 0
    for index in range(len(board.entities)):
        entity = board.entities[index]
        entity.score = entity.caught = entity.lives = 0
        if index < len(params.built_in):
            entity.top_speed, entity.top_turn, entity.mood = TANK_SPEED, TANK_TURN, SEARCHING
            put_anywhere(params, entity, rng)
            weights = board.chases[index]
            weights.distance, weights.angle, weights.time = uniform(rng), uniform(rng), uniform(rng)
        else:
            entity.top_speed, entity.top_turn = MOUSE_SPEED, MOUSE_TURN
            release_mouse(params, board, rng, index)
    pick_moods(params, board, rng)


@compiled
def release_mouse(params: Params, board: Board, rng: Rng, index: int) -> None:
    """Far from the tanks, unless they leave no such place."""
    mouse = board.entities[index]
    mouse.mood = CALM
    mouse.lives += 1
    for _ in range(_TRIES):
        put_anywhere(params, mouse, rng)
        if nearest(board, index, 0, len(params.built_in))[0] > CALM_BEYOND**2:
            break


@inlined
def put_anywhere(params: Params, entity: np.record, rng: Rng) -> None:
    entity.x, entity.y = uniform(rng) * params.width, uniform(rng) * params.height
    entity.angle, entity.phase = uniform(rng) * math.tau, uniform(rng)
    entity.dx, entity.dy = math.cos(entity.angle), math.sin(entity.angle)
    entity.turn = entity.speed = 0.0
