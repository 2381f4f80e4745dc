"""The reward and `info` of a step of the pursuit."""

import math
from typing import NamedTuple

from snake_env.compiler.jit import inlined
from snake_env.engine.multiplayer import Result
from snake_env.pursuit.board import TIME, Board, Params, bearing
from snake_env.pursuit.moods import nearest_mouse
from snake_env.pursuit.rules import has_won


class Info(NamedTuple):
    score: int
    is_success: bool
    caught: int


@inlined
def result(params: Params, board: Board) -> Result:
    tank = board.entities[params.player]
    reward = params.rewards.catch * tank.caught
    if params.rewards.facing != 0 and params.mice and board.state.steps:
        mouse = board.entities[nearest_mouse(params, board, params.player)]
        reward += params.rewards.facing * math.cos(
            bearing(tank, mouse.x - tank.x, mouse.y - tank.y)
        )
    return Result(reward, board.state.cause, False, board.state.cause == TIME)


@inlined
def report(params: Params, board: Board, stepped: bool) -> Info:
    tank = board.entities[params.player]
    return Info(tank.score, has_won(params, board), stepped * tank.caught)
