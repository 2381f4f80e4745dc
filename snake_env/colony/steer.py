"""Who is on a board, and how actions and the built-in opponent become their next moves."""

from numpy import uintp

from snake_env.colony.board import Board, Params, own_snake, snake_at
from snake_env.colony.opponent import greedy_action
from snake_env.compiler.jit import inlined
from snake_env.engine.multiplayer import Player


@inlined
def count_players(board: Board) -> int:
    return board.state.listed


@inlined
def player_at(board: Board, place: int) -> Player:
    snake = snake_at(board, place)
    return Player(board.roster[uintp(place)], snake.colony, snake.id, snake.length > 0)


@inlined
def steer(params: Params, board: Board, action: int) -> None:
    own_snake(params, board).action = action


@inlined
def steer_built_in(params: Params, board: Board) -> None:
    for place in range(board.state.listed * params.solo):
        snake = snake_at(board, place)
        if params.built_in[snake.colony] and board.roster[uintp(place)] != params.player:
            snake.action = greedy_action(board.cells, snake.head, params.stride)
