"""What a step of the arena takes, pays and reports."""

from typing import NamedTuple

import numpy as np

from snake_env.arena.board import HEAD_ON, PLAYING, TURNS, WON, Board, Params
from snake_env.arena.opponent import fuzzy_action
from snake_env.arena.rules import move_all
from snake_env.engine.jit import inlined
from snake_env.engine.rng import Rng


class Info(NamedTuple):
    score: np.ndarray
    is_success: np.ndarray
    ate: np.ndarray
    kills: np.ndarray


@inlined
def steer_discrete(params: Params, board: Board, action: int) -> None:
    # The action of a board that has ended is ignored, and so is not checked.
    if board.state.cause == PLAYING and 0 <= action < len(TURNS):
        board.snakes[params.player].turn = TURNS[action]


@inlined
def steer_continuous(params: Params, board: Board, action: np.ndarray) -> None:
    if board.state.cause == PLAYING:
        board.snakes[params.player].turn = min(max(action[0], -1.0), 1.0)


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
    for seat in range(len(board.snakes)):
        if params.built_in[seat] and board.snakes[seat].alive:
            board.snakes[seat].turn = TURNS[fuzzy_action(params, board, seat, 1.0)]
    board.state.cause = move_all(params, board, rng)
    pay = params.rewards
    for seat in range(len(board.snakes)):
        snake = board.snakes[seat]
        died = PLAYING < snake.cause <= HEAD_ON
        snake.reward = pay.food * snake.ate + pay.kill * snake.kills + pay.death * died
    return board.snakes[params.player].reward, board.state.cause


@inlined
def report(board: Board, stepped: bool, info: Info, i: int) -> None:
    learner = board.snakes[0]
    info.score[i] = learner.score
    info.is_success[i] = learner.cause == WON
    info.ate[i] = stepped * learner.ate
    info.kills[i] = stepped * learner.kills
