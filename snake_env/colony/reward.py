"""The reward and `info` of a step of the colony game."""

from typing import NamedTuple

from snake_env.colony.board import PLAYING, STARVED, TIME, Board, Params, own_snake
from snake_env.compiler.jit import inlined
from snake_env.engine.multiplayer import Result


class Info(NamedTuple):
    score: int
    is_success: bool
    ate: bool
    lost: bool
    stuck: bool
    length: int


@inlined
def result(params: Params, board: Board) -> Result:
    snake = own_snake(params, board)
    starved = snake.length == 0
    truncated = (board.state.cause != PLAYING) & (not starved)
    reward = params.rewards.food * snake.ate + params.rewards.lost * snake.lost
    return Result(reward, STARVED * starved + TIME * truncated, starved, truncated)


@inlined
def report(params: Params, board: Board, stepped: bool) -> Info:
    snake = own_snake(params, board)
    ate, lost, stuck = stepped & snake.ate, stepped & snake.lost, stepped & snake.stuck
    return Info(snake.score, board.state.leader == snake.colony, ate, lost, stuck, snake.length)
