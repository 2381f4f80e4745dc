"""The reward and `info` of a turn of the battle."""

from typing import NamedTuple

from snake_env.battle.board import PLAYING, TIME, WON, Board, Params, own_snake
from snake_env.compiler.jit import inlined
from snake_env.engine.multiplayer import Result


class Info(NamedTuple):
    score: int
    is_success: bool
    ate: bool
    kills: int
    length: int
    health: int


@inlined
def result(params: Params, board: Board) -> Result:
    snake, weights = own_snake(params, board), params.rewards
    won, died = snake.cause == WON, PLAYING < snake.cause < WON
    reward = (
        weights.win * won
        + weights.death * died
        + weights.food * snake.ate
        + weights.kill * snake.kills
    )
    reward += weights.step * (snake.alive & (board.state.steps > 0))
    terminated = won | (not snake.alive)
    truncated = (board.state.cause == TIME) & (not terminated)
    return Result(reward, snake.cause + TIME * truncated, terminated, truncated)


@inlined
def report(params: Params, board: Board, stepped: bool) -> Info:
    snake = own_snake(params, board)
    ate, kills = stepped & snake.ate, stepped * snake.kills
    return Info(snake.score, snake.cause == WON, ate, kills, snake.length, snake.health)
