"""The start of an episode: a layout, then the snake, the random walls and the food."""

from snake_env.compiler.intrinsics import pick
from snake_env.compiler.jit import inlined
from snake_env.engine.rng import Rng, below
from snake_env.grid.board import (
    EDGE,
    EMPTY,
    WALL,
    Board,
    Params,
    content,
    copy_board,
    drop_food,
    empty_count,
    fill,
    offset,
    push_head,
    random_cell,
    random_empty_cell,
)
from snake_env.grid.level_choice import draw_level

_TRIES_FOR_A_STRAIGHT_START = 32
_TRIES_FOR_EACH_CELL = 16


@inlined
def reset(params: Params, board: Board, rng: Rng) -> None:
    # The game is set up only if can_reset holds, so this ends.
    while not try_to_reset(params, board, rng):
        pass
    drop_food(params, board, rng)


@inlined
def try_to_reset(params: Params, board: Board, rng: Rng) -> bool:
    layouts = len(params.layouts.state)
    if len(params.choice):
        index = draw_level(params.choice, rng)
    else:
        index = below(rng, layouts) if layouts > 1 else 0
    layout = pick(params.layouts, index)
    copy_board(layout, board)
    if board.state.length > 0:
        return True
    return scatter_walls(params, board, rng, place_snake(params, board, rng, layout))


@inlined
def place_snake(params: Params, board: Board, rng: Rng, layout: Board) -> int:
    """Lay the snake straight, or else along the layout's track. Return a safe cell to move to."""
    length = params.start_length
    for _ in range(_TRIES_FOR_A_STRAIGHT_START):
        start, heading = random_empty_cell(board, rng), below(rng, 4)
        step, run = offset(board, heading), 1
        while run < length and content(board, start + run * step) == EMPTY:
            run += 1
        if run == length and content(board, start + run * step) <= EMPTY:
            for place in range(length):
                push_head(board, start + place * step)
            board.state.heading = heading
            return start + length * step
    track = layout.body
    first = below(rng, layout.state.track_length - length)
    for place in range(first, first + length):
        push_head(board, track[place])
    last_step = first + max(length - 1, 1)
    for heading in range(4):
        if track[last_step] - track[last_step - 1] == offset(board, heading):
            board.state.heading = heading
    return track[first + length]


@inlined
def scatter_walls(params: Params, board: Board, rng: Rng, keep_free: int) -> bool:
    missing, tries = params.walls, _TRIES_FOR_EACH_CELL * empty_count(board)
    while missing > 0 and tries > 0:
        cell = random_cell(board, rng)
        tries -= 1
        if content(board, cell) == EMPTY and cell != keep_free and can_be_wall(board, cell):
            fill(board, cell, WALL)
            board.state.room -= 1
            missing -= 1
    return missing == 0


@inlined
def can_be_wall(board: Board, cell: int) -> bool:
    """Whether the cell's open neighbours stay joined round it, and none becomes a dead end."""
    groups = 0
    for heading in range(4):
        side, turn = cell + offset(board, heading), offset(board, (heading + 1) & 3)
        if content(board, side) >= EDGE:
            continue
        exits = 0
        for onward in range(4):
            exits += content(board, side + offset(board, onward)) < EDGE
        if exits < 3:
            return False
        groups += content(board, side + turn) >= EDGE or content(board, cell + turn) >= EDGE
    return groups <= 1
