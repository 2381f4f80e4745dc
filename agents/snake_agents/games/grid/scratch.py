"""A copy of a board, on which a planner plays moves before it makes them."""

from typing import NamedTuple

import numpy as np

from snake_agents.games.grid.moves import may_head
from snake_env.compiler.intrinsics import pick
from snake_env.compiler.jit import compiled, inlined
from snake_env.grid.board import (
    FOOD,
    Board,
    Params,
    content,
    copy_board,
    neighbour,
    new_boards,
    tail,
)
from snake_env.grid.flood import add_source, flood, is_unseen, new_sets, start_flood
from snake_env.grid.rules import advance, has_won, is_blocked


class Scratch(NamedTuple):
    boards: Board
    sets: np.ndarray


def new_scratch(boards: Board) -> Scratch:
    _, cells, body, _, foods = boards
    return Scratch(new_boards(1, cells.shape[1], body.shape[1], foods.shape[1]), new_sets(boards))


@compiled
def is_safe(params: Params, board: Board, scratch: Scratch, headings: np.ndarray) -> bool:
    """Whether after these moves, none of them fatal, the snake has won or can reach its tail.

    A snake that can reach its tail over free cells can follow it for ever, whatever food falls.
    """
    copy = pick(scratch.boards, 0)
    play_on(params, board, copy, headings)
    return has_won(params, copy) or reaches_tail(params, copy, scratch.sets)


@inlined
def play_on(params: Params, board: Board, copy: Board, headings: np.ndarray) -> None:
    """Make `copy` the board after these moves, none of them fatal. No new food falls."""
    copy_board(board, copy)
    for heading in headings:
        cell = neighbour(params, copy, copy.state.head, int(np.int64(heading)))
        advance(params, copy, cell, heading, content(copy, cell) == FOOD)


@inlined
def reaches_tail(params: Params, board: Board, sets: np.ndarray) -> bool:
    """Whether the head can reach the tail; for a lone head, the cell that it came from."""
    state = board.state
    start_flood(params, board, sets, state.length > 1)
    for heading in range(4):
        cell = neighbour(params, board, state.head, heading)
        if may_head(params, board, heading) and not is_blocked(board, cell):
            add_source(sets, cell)
    behind = neighbour(params, board, state.head, state.heading ^ 2)
    end = tail(board) if state.length > 1 else behind
    flood(params, board, sets, (end, end, end, end))
    return not is_unseen(sets, end)
