"""What a step of the pursuit takes, pays and reports."""

import math
from typing import NamedTuple

import numpy as np

from snake_env.engine.jit import inlined
from snake_env.engine.rng import Rng
from snake_env.pursuit.board import (
    PLAYING,
    TANK_SPEED,
    TANK_TURN,
    TIME,
    TURNS,
    Board,
    Params,
    bearing,
    nearest,
)
from snake_env.pursuit.rules import tick


class Info(NamedTuple):
    score: np.ndarray
    is_success: np.ndarray
    caught: np.ndarray


@inlined
def steer_discrete(params: Params, board: Board, action: int) -> None:
    # The action of a board that has ended is ignored, and so is not checked.
    if board.state.cause == PLAYING and 0 <= action < len(TURNS):
        tank = board.entities[params.player]
        tank.turn, tank.speed = TANK_TURN * TURNS[action], TANK_SPEED


@inlined
def steer_continuous(params: Params, board: Board, action: np.ndarray) -> None:
    if board.state.cause == PLAYING:
        tank = board.entities[params.player]
        tank.turn, tank.speed = TANK_TURN * action[0], TANK_SPEED * action[1]


@inlined
def step_discrete(params: Params, board: Board, rng: Rng, action: int) -> tuple[float, int]:
    if params.solo:
        steer_discrete(params, board, action)
    return step_steered(params, board, rng)


@inlined
def step_continuous(
    params: Params, board: Board, rng: Rng, action: np.ndarray
) -> tuple[float, int]:
    if params.solo:
        steer_continuous(params, board, action)
    return step_steered(params, board, rng)


@inlined
def step_steered(params: Params, board: Board, rng: Rng) -> tuple[float, int]:
    board.state.cause = tick(params, board, rng)
    for seat in range(len(board.chases)):
        tank = board.entities[seat]
        tank.reward = params.rewards.catch * tank.caught
        if params.rewards.facing != 0 and params.mice:
            mouse = board.entities[nearest(board, seat, len(board.chases), len(board.entities))[1]]
            tank.reward += params.rewards.facing * math.cos(
                bearing(tank, mouse.x - tank.x, mouse.y - tank.y)
            )
    return board.entities[params.player].reward, board.state.cause


@inlined
def report(board: Board, stepped: bool, info: Info, i: int) -> None:
    learner = board.entities[0]
    has_won = board.state.cause == TIME and len(board.chases) > 1
    for rival in range(1, len(board.chases) * has_won):
        has_won &= learner.score > board.entities[rival].score
    info.score[i], info.is_success[i] = learner.score, has_won
    info.caught[i] = stepped * learner.caught
