"""The rules of the pursuit."""

import math

import numpy as np

from snake_env.compiler.jit import inlined
from snake_env.engine.rng import Rng
from snake_env.kit.spatial_index import refill
from snake_env.pursuit.behaviours import behave
from snake_env.pursuit.board import (
    CATCH_WITHIN,
    PLAYING,
    PLUG_IN,
    TIME,
    Board,
    Params,
    mice_of,
    tanks_of,
)
from snake_env.pursuit.moods import pick_moods, watch_tanks
from snake_env.pursuit.reset import release_mouse


@inlined
def tick(params: Params, board: Board, rng: Rng) -> int:
    """Play one tick. Each phase is over for all before the next, so no tank has an advantage."""
    entities, tanks, steps = board.entities, len(params.built_in), board.state.steps
    for index in range(len(entities)):
        entity, behaviour = entities[index], params.behaviours[entities[index].mood]
        if behaviour != PLUG_IN and (index >= tanks or params.built_in[index]):
            target = entities[entity.target]
            entity.turn, entity.speed = behave(params, behaviour, entity, target, steps)
    for index in range(len(entities)):
        move(params, entities[index])
        entities[index].caught = 0
    refill(tanks_of(params, board), 0, tanks)
    for index in range(tanks, len(entities)):
        mouse = entities[index]
        watch_tanks(params, board, mouse)
        if mouse.to_tank < CATCH_WITHIN**2:
            entities[mouse.tank].caught += 1
            entities[mouse.tank].score += 1
            release_mouse(params, board, rng, index)
    refill(mice_of(params, board), tanks, len(entities))
    board.state.steps += 1
    pick_moods(params, board, rng)
    return TIME if board.state.steps >= params.max_steps else PLAYING


@inlined
def move(params: Params, entity: np.record) -> None:
    entity.turn = min(max(entity.turn, -entity.top_turn), entity.top_turn)
    entity.speed = min(max(entity.speed, 0.0), entity.top_speed)
    angle = entity.angle + entity.turn
    entity.angle = angle + math.tau * (int(angle < 0) - int(angle >= math.tau))
    entity.dx, entity.dy = math.cos(entity.angle), math.sin(entity.angle)
    entity.x = min(max(entity.x + entity.speed * entity.dx, 0.0), params.width)
    entity.y = min(max(entity.y + entity.speed * entity.dy, 0.0), params.height)


@inlined
def has_won(params: Params, board: Board) -> bool:
    """Whether the player, as one of several tanks, has the top score at the end."""
    tanks, score = len(params.built_in), board.entities[params.player].score
    won = board.state.cause == TIME and tanks > 1
    for rival in range(tanks * won):
        won &= rival == params.player or score > board.entities[rival].score
    return won
