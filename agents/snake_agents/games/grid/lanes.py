"""Lanes: a one-way system in which a snake cannot die.

Rows run left and right in turn, and columns down and up, so each cell has two exits. They meet in
switches of two ways in and two ways out. A body in the lanes takes up as many ways out of a
switch as ways in, so whenever the head comes to a switch, a way out is free (or is the tail).
Free cells that it cuts off open again the next time that it passes.

An odd side's last row is reached by a dip from each pair of cells above it. With two odd sides,
the corner is a second way between the two dips beside it.
"""

import numpy as np
from numpy import uintp

from snake_env.compiler.jit import compiled, inlined
from snake_env.grid.board import (
    DOWN,
    EDGE,
    LEFT,
    RIGHT,
    UP,
    WALL,
    Board,
    cell_at,
    content,
    offset,
    position,
    segment,
)

ALL_EXITS = 0b1111
_FLIP_ROWS, _FLIP_COLUMNS, _BACKWARD = 1, 2, 4


@inlined
def plain_exits(row: int, column: int, height: int, width: int) -> int:
    """A bit for each heading, on a board whose dips are at the bottom and the right."""
    rows, columns = height & ~1, width & ~1
    if row == rows:
        if column == columns:
            return 1 << UP
        corner = (width > columns and column == columns - 1) << RIGHT
        return (1 << UP) | corner if column & 1 else 1 << RIGHT
    if column == columns:
        return 1 << UP if row & 1 else 1 << LEFT
    across, along = RIGHT if row & 1 else LEFT, UP if column & 1 else DOWN
    if height > rows and row == rows - 1 and along == DOWN:
        return 1 << DOWN
    if width > columns and column == columns - 1 and across == RIGHT:
        return 1 << RIGHT
    return (1 << across) | (1 << along)


@compiled
def is_lane(board: Board, image: int, cell: int, heading: int) -> bool:
    """Whether this move keeps to one of the eight mirror images of the lanes."""
    target = cell + offset(board, heading)
    if content(board, cell) >= EDGE or content(board, target) >= EDGE:
        return False
    if image & _BACKWARD:
        cell, heading = target, heading ^ 2
    height, width = board.state.height, board.state.width
    row, column = position(board, cell)
    if image & _FLIP_ROWS:
        row, heading = height - 1 - row, heading if heading & 1 else heading ^ 2
    if image & _FLIP_COLUMNS:
        column, heading = width - 1 - column, heading ^ 2 if heading & 1 else heading
    return plain_exits(row, column, height, width) >> heading & 1 == 1


@inlined
def link_heading(board: Board, start: int, end: int) -> int:
    """The heading from a cell to the one beside it; 4 if that is round the edge."""
    heading = 0
    while heading < 4 and start + offset(board, heading) != end:
        heading += 1
    return heading


@compiled
def lay_lanes(board: Board, exits: np.ndarray) -> None:
    """Fill in each cell's exits, in the image that the snake already keeps to best."""
    state, best, most = board.state, 0, -1
    for image in range(8):
        kept = int(not is_lane(board, image, state.head, state.heading ^ 2))
        for place in range(1, state.length):
            heading = link_heading(board, segment(board, place), segment(board, place - 1))
            kept += heading < 4 and is_lane(board, image, segment(board, place), heading)
        if kept > most:
            best, most = image, kept
    for cell in range(len(exits)):
        exits[cell] = 0
    for row in range(state.height):
        for cell in range(cell_at(board, row, 0), cell_at(board, row, state.width)):
            for heading in range(4):
                exits[cell] |= is_lane(board, best, cell, heading) << heading


@compiled
def lanes_are_whole(board: Board) -> bool:
    """Whether no wall breaks a switch: there are none, or they fill 2x2 blocks of an even board."""
    state = board.state
    if state.room == state.height * state.width:
        return min(state.height, state.width) > 1
    whole = (state.height | state.width) & 1 == 0
    for row in range(state.height):
        for column in range(state.width):
            first = content(board, cell_at(board, row & ~1, column & ~1))
            whole &= (content(board, cell_at(board, row, column)) == WALL) == (first == WALL)
    return whole


@inlined
def has_exit(exits: np.ndarray, cell: int, heading: int) -> int:
    return exits[uintp(cell)] >> heading & 1


@compiled
def keeps_to_lanes(board: Board, exits: np.ndarray) -> bool:
    if board.state.length == 1:  # a lone head may be unable to take an exit that lies behind it
        return not has_exit(exits, board.state.head, board.state.heading ^ 2)
    for place in range(1, board.state.length):
        start = segment(board, place)
        if not has_exit(exits, start, link_heading(board, start, segment(board, place - 1))):
            return False
    return True
