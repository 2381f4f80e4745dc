"""What a step of the colony game takes, pays and reports."""

from typing import Any, NamedTuple

import numpy as np

from snake_env.colony.board import LEARNER, TIME, Board, Params, snake_at
from snake_env.colony.opponent import greedy_action
from snake_env.colony.rules import tick
from snake_env.engine.jit import inlined
from snake_env.engine.rng import Rng


class Info(NamedTuple):
    score: np.ndarray
    is_success: np.ndarray
    ate: np.ndarray
    lost: np.ndarray
    stuck: np.ndarray
    length: np.ndarray


_INFO_TYPES = [np.dtype(it) for it in (np.int64, *[np.bool_] * 4, np.int64)]


def new_info(count: int) -> Info:
    return Info._make([np.empty(count, kind) for kind in _INFO_TYPES])


@inlined
def step(params: Params, board: Board, rng: Rng, action: int) -> tuple[float, int]:
    if params.solo:
        for place in range(1, board.state.listed):  # the learner is the oldest
            snake = snake_at(board, place)
            if params.built_in[snake.colony]:
                snake.action = greedy_action(board.cells, snake.head, params.stride)
        board.snakes[LEARNER].action = action
    board.state.cause = tick(params, board, rng)
    if board.state.cause == TIME:
        board.state.leader = leader(board)
    return reward_of(params, board.snakes[LEARNER]), board.state.cause


@inlined
def reward_of(params: Params, snake: Any) -> float:
    return params.rewards.food * snake.ate + params.rewards.lost * snake.lost


@inlined
def leader(board: Board) -> int:
    """The colony with more cells than any other, or -1."""
    best, most = -1, 0
    for colony in range(len(board.colonies)):
        cells = board.colonies[colony].cells
        if cells >= most:
            best, most = colony if cells > most else -1, cells
    return best


@inlined
def report_snake(board: Board, snake: Any, stepped: bool, info: Info, i: int) -> None:
    info.score[i], info.length[i] = snake.score, snake.length
    info.is_success[i] = board.state.leader == snake.colony
    info.ate[i], info.lost[i] = stepped & snake.ate, stepped & snake.lost
    info.stuck[i] = stepped & snake.stuck


@inlined
def report(board: Board, stepped: bool, info: Info, i: int) -> None:
    report_snake(board, board.snakes[LEARNER], stepped, info, i)
