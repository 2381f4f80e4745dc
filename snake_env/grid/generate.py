"""Levels made from a number: mazes, rooms and blocks. Each is connected, and has no dead end.

A number must give the same walls for ever, so no draw here may change. Random play ends an episode
in a few steps, so a level has to cost about as little: each is made in one pass, with no search
and no second try. Until the snake is placed, `body` is working memory.
"""

import numpy as np
from numpy import uint64, uintp

from snake_env.compiler.intrinsics import pick, popcount
from snake_env.compiler.jit import inlined
from snake_env.engine.rng import Rng, below, scramble
from snake_env.grid.board import (
    EMPTY,
    WALL,
    Board,
    Params,
    cell_at,
    content,
    copy_board,
    drop_food,
    fill,
    offset,
    pop_tail,
    push_head,
    random_empty_cell,
)
from snake_env.grid.level_choice import draw_level
from snake_env.grid.reset import reset as reset_on_layout

#: In the order of `config.LAYOUTS`.
NONE, MAZE, ROOMS, BLOCKS = range(4)
_LONGEST_BLOCK = 3
#: One block in this many is left out.
_LEFT_OUT = 6


@inlined
def reset(params: Params, board: Board, rng: Rng) -> None:
    if params.layout == NONE:  # this episode has a drawn level
        reset_on_layout(params, board, rng)
        return
    if len(params.choice):
        number = draw_level(params.choice, rng)
    else:
        number = params.start_level + below(rng, params.num_levels)
    if params.num_levels == 0:
        number = board.state.level
    of_the_episode, rng.rng = rng.rng, scramble(uint64(4 * number + params.layout))
    copy_board(pick(params.layouts, below(rng, len(params.layouts.state))), board)
    if params.layout == MAZE:
        build_maze(board, rng)
    elif params.layout == ROOMS:
        build_rooms(board, rng)
    else:
        build_blocks(board, rng)
    rng.rng, board.state.level, board.state.room = of_the_episode, number, 0
    for word in range((board.state.frame + 63) >> 6):  # further ones may be a larger board's
        board.state.room += popcount(board.vacant[word])
    while not wind_snake(params, board, rng):
        while board.state.length:
            pop_tail(board)
    drop_food(params, board, rng)


@inlined
def divide(rng: Rng, first: int, side: int, count: int, least: int, lines: np.ndarray) -> None:
    """Part `side` cells into `count` spans of at least `least`, with a line between each two.

    Span i lies between `lines[i]` and `lines[i + 1]`.
    """
    spare, line = side + 1 - count * (least + 1), first - 1
    for span in range(count):
        lines[uintp(span)], left = line, count - span
        more = min(below(rng, 2 * spare + left) // left, spare)
        line += least + 1 + more
        spare -= more
    lines[uintp(count)] = first + side


@inlined
def divide_board(
    board: Board, rng: Rng, margin: int, pitch: int, least: int
) -> tuple[np.ndarray, np.ndarray]:
    """The lines across and down the board, which lie about `pitch` apart."""
    height, width = board.state.height - 2 * margin, board.state.width - 2 * margin
    rounding = (pitch + 1) // 2
    down, across = max((height + rounding) // pitch, 2), max((width + rounding) // pitch, 2)
    rows, columns = board.body[: down + 1], board.body[down + 1 : down + across + 2]
    divide(rng, margin, height, down, least, rows)
    divide(rng, margin, width, across, least, columns)
    return rows, columns


@inlined
def one_of(choices: int, turn: int) -> int:
    """Of four bits, only the first that is set, going round from bit `turn`."""
    onward = choices * 0b10001 & -1 << turn
    first = onward & -onward
    return (first | first >> 4) & 0b1111


@inlined
def build_maze(board: Board, rng: Rng) -> None:
    """A post stands where lines cross, and may send one wall to the next post or to the edge.

    Only the first row sends walls up, so walls form no ring, and shut nothing off. No wall is sent
    that would leave a junction beside it with one exit.
    """
    rows, columns = divide_board(board, rng, 0, 2, 1)
    last_row, last_column, stride = len(rows) - 2, len(columns) - 2, board.state.stride
    # How many more walls each junction above this row of posts can take.
    spare = board.body[len(rows) + len(columns) :]
    for j in range(last_column + 1):
        spare[j] = 0 < j < last_column
    for i in range(1, last_row + 1):
        row, is_inner = rows[uintp(i)], int(i < last_row)
        up, down = (rows[uintp(i - 1)] - row) * stride, (rows[uintp(i + 1)] - row) * stride
        north_west, south_west, is_left_open = int(np.int64(spare[0])), is_inner, True
        for j in range(1, last_column + 1):
            north_east, south_east = int(np.int64(spare[uintp(j)])), is_inner + (j < last_column)
            dice = below(rng, 16)
            ways = int((i == 1) & (north_west > 0) & (north_east > 0))
            # Between two walls that run down, down is the only way, so it must stop at times.
            ways |= ((south_west > 0) & (south_east > 0) & (dice < 10)) << 1
            ways |= ((north_east > 0) & (south_east > 0)) << 2
            ways |= (is_left_open & (north_west > 0) & (south_west > 0)) << 3
            way = one_of(ways, dice & 3)
            goes_up, goes_down, goes_right, goes_left = (
                way & 1,
                way >> 1 & 1,
                way >> 2 & 1,
                way >> 3,
            )

            column, aside = columns[uintp(j)], goes_right - goes_left
            post, step = cell_at(board, row, column), (goes_down - goes_up) * stride + aside
            fill(board, post, WALL)
            fill(board, post + step, WALL)
            reach = goes_up * up + goes_down * down + columns[uintp(j + aside)] - column
            if reach != 2 * step:  # a side that is even has one wide corridor
                fill(board, post + 2 * step, WALL)

            spare[uintp(j - 1)] = south_west - goes_down - goes_left
            north_west = north_east - goes_up - goes_right
            south_west, is_left_open = south_east - goes_down - goes_right, not goes_right
        spare[uintp(last_column)] = south_west


@inlined
def build_rooms(board: Board, rng: Rng) -> None:
    """Every wall between two rooms has a door, so each room has at least two."""
    rows, columns = divide_board(board, rng, 0, 5, 2)
    for i in range(len(rows) - 1):
        top, bottom = rows[uintp(i)] + 1, rows[uintp(i + 1)]
        for j in range(len(columns) - 1):
            left, right = columns[uintp(j)] + 1, columns[uintp(j + 1)]
            has_below, has_beside = bottom < board.state.height, right < board.state.width
            if has_below:
                build_wall(board, rng, cell_at(board, bottom, left), 1, right - left)
            if has_beside:
                build_wall(board, rng, cell_at(board, top, right), board.state.stride, bottom - top)
            if has_below and has_beside:
                fill(board, cell_at(board, bottom, right), WALL)


@inlined
def build_wall(board: Board, rng: Rng, start: int, step: int, length: int) -> None:
    door = below(rng, length)
    for place in range(length - 1):
        fill(board, start + (place + (place >= door)) * step, WALL)


@inlined
def build_blocks(board: Board, rng: Rng) -> None:
    """The lines and the cells along the edge stay free, so there is a way round every block."""
    rows, columns = divide_board(board, rng, 1, 4, 1)
    for i in range(len(rows) - 1):
        for j in range(len(columns) - 1):
            top, height = part_of(rng, rows[uintp(i)], rows[uintp(i + 1)])
            left, width = part_of(rng, columns[uintp(j)], columns[uintp(j + 1)])
            if below(rng, _LEFT_OUT):
                corner = cell_at(board, top, left)
                for row in range(height):
                    for column in range(_LONGEST_BLOCK):  # a fixed count needs no branch
                        fill(
                            board, corner + row * board.state.stride + min(column, width - 1), WALL
                        )


@inlined
def part_of(rng: Rng, before: int, after: int) -> tuple[int, int]:
    """The start and the length of a block's side, between two lines."""
    length = 1 + below(rng, min(after - before - 1, _LONGEST_BLOCK))
    return before + 1 + below(rng, after - before - length), length


@inlined
def wind_snake(params: Params, board: Board, rng: Rng) -> bool:
    """Lay the snake along a random walk. Return whether all of it fits, with a move to spare."""
    cell = random_empty_cell(board, rng)
    for place in range(params.start_length):
        push_head(board, cell)
        free = 0
        for heading in range(4):
            free |= (content(board, cell + offset(board, heading)) == EMPTY) << heading
        if not free:
            return False
        heading = popcount(uint64(one_of(free, below(rng, 4)) - 1))
        cell += offset(board, heading)
        if place < max(params.start_length - 1, 1):
            board.state.heading = heading
    return True
