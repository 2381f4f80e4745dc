"""How an action becomes a tank's next turn and speed."""

import numpy as np

from snake_env.compiler.jit import inlined
from snake_env.pursuit.board import TANK_SPEED, TANK_TURN, TURNS, Board, Params


@inlined
def steer_discrete(params: Params, board: Board, action: int) -> None:
    tank = board.entities[params.player]
    tank.turn, tank.speed = TANK_TURN * TURNS[action], TANK_SPEED


@inlined
def steer_continuous(params: Params, board: Board, action: np.ndarray) -> None:
    tank = board.entities[params.player]
    tank.turn, tank.speed = TANK_TURN * action[0], TANK_SPEED * action[1]
