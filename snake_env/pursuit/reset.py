"""The start of an episode, and where a caught mouse comes back."""

import math

import numpy as np

from snake_env.compiler.jit import compiled, inlined
from snake_env.engine.rng import Rng, uniform
from snake_env.kit.spatial_index import refill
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
    mice_of,
    tanks_of,
)
from snake_env.pursuit.moods import pick_moods, watch_tanks

_TRIES = 32


@compiled
def reset(params: Params, board: Board, rng: Rng) -> None:
    entities, tanks, board.state.steps = board.entities, len(params.built_in), 0
    for entity in entities:
        entity.score = entity.caught = entity.lives = 0
    for seat in range(tanks):
        tank, weights = entities[seat], board.chases[seat]
        tank.top_speed, tank.top_turn, tank.mood = TANK_SPEED, TANK_TURN, SEARCHING
        put_anywhere(params, tank, rng)
        weights.distance, weights.angle, weights.time = uniform(rng), uniform(rng), uniform(rng)
    refill(tanks_of(params, board), 0, tanks)
    for index in range(tanks, len(entities)):
        entities[index].top_speed, entities[index].top_turn = MOUSE_SPEED, MOUSE_TURN
        release_mouse(params, board, rng, index)
    refill(mice_of(params, board), tanks, len(entities))
    pick_moods(params, board, rng)


@compiled
def release_mouse(params: Params, board: Board, rng: Rng, index: int) -> None:
    """Place a mouse far from the tanks, unless they leave no such place."""
    mouse = board.entities[index]
    mouse.mood = CALM
    mouse.lives += 1
    for _ in range(_TRIES):
        put_anywhere(params, mouse, rng)
        watch_tanks(params, board, mouse)
        if mouse.to_tank > CALM_BEYOND**2:
            break


@inlined
def put_anywhere(params: Params, entity: np.record, rng: Rng) -> None:
    entity.x, entity.y = uniform(rng) * params.width, uniform(rng) * params.height
    entity.angle, entity.phase = uniform(rng) * math.tau, uniform(rng)
    entity.dx, entity.dy = math.cos(entity.angle), math.sin(entity.angle)
    entity.turn = entity.speed = 0.0
