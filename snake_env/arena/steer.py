"""How actions, and the built-in opponent, become the snakes' next turns."""

import numpy as np

from snake_env.arena.board import TURNS, Board, Params
from snake_env.arena.opponent import fuzzy_action
from snake_env.compiler.jit import inlined


@inlined
def steer_discrete(params: Params, board: Board, action: int) -> None:
    board.snakes[params.player].turn = TURNS[action]


@inlined
def steer_continuous(params: Params, board: Board, action: np.ndarray) -> None:
    board.snakes[params.player].turn = min(max(action[0], -1.0), 1.0)


@inlined
def steer_built_in(params: Params, board: Board) -> None:
    for seat in range(len(board.snakes)):
        if params.built_in[seat] and board.snakes[seat].alive:
            board.snakes[seat].turn = TURNS[fuzzy_action(params, board, seat)]
