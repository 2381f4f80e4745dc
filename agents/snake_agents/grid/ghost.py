"""A copy of a board, on which a planner plays moves before it makes them."""

from typing import NamedTuple

import numpy as np

from snake_agents.grid.moves import may_head
from snake_env.core.jit import compiled, inlined, pick
from snake_env.grid.board import (
    FOOD,
    Board,
    Rules,
    content,
    copy_board,
    neighbour,
    new_boards,
    tail,
)
from snake_env.grid.flood import add_source, flood, is_unseen, new_sets, start_flood
from snake_env.grid.rules import advance, has_won, is_blocked


class Ghost(NamedTuple):
    boards: Board
    sets: np.ndarray


def new_ghost(boards: Board) -> Ghost:
    _, cells, body, _, foods = boards
    return Ghost(new_boards(1, cells.shape[1], body.shape[1], foods.shape[1]), new_sets(boards))


@compiled
def is_safe(rules: Rules, board: Board, ghost: Ghost, headings: np.ndarray) -> bool:
    """Whether after these moves, none of them fatal, the snake has won or can reach its tail.

    A snake that can reach its tail over free cells can follow it for ever, whatever food falls.
    """
    copy = pick(ghost.boards, 0)
    copy_board(board, copy)
    for heading in headings:
        cell = neighbour(rules, copy, copy.state.head, int(np.int64(heading)))
        advance(rules, copy, cell, heading, content(copy, cell) == FOOD)
    return has_won(rules, copy) or reaches_tail(rules, copy, ghost.sets)


@inlined
def reaches_tail(rules: Rules, board: Board, sets: np.ndarray) -> bool:
    start_flood(rules, board, sets, True)
    for heading in range(4):
        cell = neighbour(rules, board, board.state.head, heading)
        if may_head(rules, board, heading) and not is_blocked(board, cell):
            add_source(sets, cell)
    end = tail(board)
    flood(rules, board, sets, (end, end, end, end))
    return not is_unseen(sets, end)
