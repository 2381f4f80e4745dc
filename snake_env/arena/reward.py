"""The reward and `info` of a step of the arena."""

from typing import NamedTuple

from snake_env.arena.board import HEAD_ON, PLAYING, TIME, WON, Board, Params
from snake_env.compiler.jit import inlined
from snake_env.engine.multiplayer import Result


class Info(NamedTuple):
    score: int
    is_success: bool
    ate: int
    kills: int


@inlined
def result(params: Params, board: Board) -> Result:
    snake, weights, ending = board.snakes[params.player], params.rewards, board.state.cause
    died = PLAYING < snake.cause <= HEAD_ON
    reward = weights.food * snake.ate + weights.kill * snake.kills + weights.death * died
    terminated = ending == WON or not (snake.alive or params.respawn)
    truncated = ending == TIME and not terminated
    return Result(reward, snake.cause or TIME * truncated, terminated, truncated)


@inlined
def report(params: Params, board: Board, stepped: bool) -> Info:
    snake = board.snakes[params.player]
    return Info(snake.score, snake.cause == WON, stepped * snake.ate, stepped * snake.kills)
