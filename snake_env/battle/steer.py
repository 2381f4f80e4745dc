"""How actions and the built-in opponent become the snakes' next moves."""

import numpy as np

from snake_env.battle.board import Board, Params, own_snake
from snake_env.battle.opponent import greedy_direction
from snake_env.compiler.jit import inlined

#: The relative actions.
TURNS = ("forward", "left", "right")


@inlined
def action_count(params: Params) -> int:
    return 3 + params.absolute


@inlined
def direction_of(params: Params, snake: np.record, action: int) -> int:
    return action if params.absolute else (snake["heading"] - (action & 1) + (action >> 1)) & 3


@inlined
def action_toward(params: Params, snake: np.record, direction: int) -> int:
    """The action that moves in this direction. With relative actions, backward gives forward."""
    turn = (direction - snake["heading"]) & 3
    return direction if params.absolute else 1 if turn == 3 else 2 if turn == 1 else 0


@inlined
def steer(params: Params, board: Board, action: int) -> None:
    snake = own_snake(params, board)
    snake.move = direction_of(params, snake, action)


@inlined
def steer_built_in(params: Params, board: Board) -> None:
    for seat in range(board.state.starters):
        if params.built_in[seat] and board.snakes[seat].alive:
            board.snakes[seat].move = greedy_direction(params, board, seat)
