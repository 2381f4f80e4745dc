"""Turns options and levels into the arrays that a reset copies from."""

import functools
from typing import Any

import numpy as np

from snake_env.compiler.intrinsics import pick
from snake_env.grid.board import (
    EDGE,
    EMPTY,
    FOOD,
    NEVER,
    NO_LEVEL,
    WALL,
    Board,
    Params,
    Rewards,
    new_boards,
    ring_size,
)
from snake_env.grid.config import LAYOUTS, GridConfig
from snake_env.grid.level import Level, check_room
from snake_env.grid.level_choice import LEVEL_NUMBERS, NO_CHOICE
from snake_env.grid.reset import try_to_reset
from snake_env.grid.track import find_track
from snake_env.kit.trial import can_reset
from snake_env.support.checks import BadValue


def frame_for(levels: list[Level], least: tuple[int, int]) -> tuple[int, int]:
    """Rows and columns that hold any of the levels with a border."""
    rows, columns = np.max([level.size for level in levels], axis=0) + 2
    return max(int(rows), least[0]), max(int(columns), least[1])


def make_params(
    config: GridConfig,
    levels: list[Level],
    frame: tuple[int, int],
    walls: int = 0,
    layout: str | None = None,
) -> Params:
    """Random walls, or those of a `layout`, go on open levels, of which the smallest is first."""
    make = _shared_layouts if len(levels) > 1 else _layouts
    layouts = make(tuple(levels), frame, config.food, config.start_length, config.patience)
    params = Params(
        layouts=layouts,
        walls=walls,
        food=config.food,
        layout=(None, *LAYOUTS).index(layout),
        start_level=config.start_level,
        num_levels=config.num_levels or LEVEL_NUMBERS - config.start_level,
        choice=NO_CHOICE,
        start_length=config.start_length,
        win_score=config.win_score,
        grow=config.grow,
        wrap=config.wrap,
        sticky=config.sticky,
        absolute=config.actions == "absolute",
        sight=config.view,
        show_food_every=config.show_food_every,
        rewards=Rewards(**config.rewards),
    )
    if walls:
        smallest = Board._make(np.asarray(array)[:1] for array in layouts)
        _check_walls_fit(params._replace(layouts=smallest), *levels[0].size)
    return params


def boards_for(params: Params, count: int) -> Board:
    _, cells, body, _, foods = params.layouts
    return new_boards(count, cells.shape[1], body.shape[1], foods.shape[1])


def _layouts(
    levels: tuple[Level, ...], frame: tuple[int, int], food: int, start_length: int, patience: Any
) -> Board:
    cells = frame[0] * frame[1]
    check_room(len(levels), cells)
    # Rows a power of two long would put the heads of all boards in one set of the CPU's cache.
    ring = ring_size((frame[0] - 2) * (frame[1] - 2)) + 16
    foods = max(min(food, cells), *(level.text.count("*") for level in levels))
    layouts = new_boards(len(levels), cells, ring, foods)
    for index, level in enumerate(levels):
        _lay_out(level, frame, start_length, patience, pick(layouts, index))
    return layouts


#: Nothing writes to layouts, so the games that a command makes of one list can share them.
_shared_layouts = functools.lru_cache(maxsize=1)(_layouts)


def _lay_out(
    level: Level, frame: tuple[int, int], start_length: int, patience: Any, board: Board
) -> None:
    height, width = level.size
    symbols = np.frombuffer("".join(level.rows).encode(), "S1").reshape(height, width)

    def cells_at(positions: object) -> np.ndarray:
        return (np.array(positions, np.int64).reshape(-1, 2) + 1) @ (frame[1], 1)

    board.cells[:] = EDGE
    field = board.cells.reshape(frame)[1 : height + 1, 1 : width + 1]
    field[:] = np.where(symbols == b"#", WALL, np.where(symbols == b"*", FOOD, EMPTY))
    foods = np.flatnonzero(board.cells == FOOD)
    board.foods[: len(foods)] = foods
    state, length = board.state, len(level.body)
    if level.body:
        body = cells_at(level.body[::-1])
        board.body[1 : length + 1] = body
        board.cells[body] = np.arange(1, length + 1)
        state["head"] = body[-1]
    else:
        track = cells_at(find_track(field == EMPTY, field == FOOD, start_length))
        if len(track) <= start_length:
            raise BadValue(
                f"start_length={start_length} leaves no safe first move on this {height}x"
                f"{width} board; the longest snake found to fit is {max(len(track) - 1, 0)}"
            )
        board.body[: len(track)] = track
        state["track_length"] = len(track)
    vacant = np.packbits(board.cells == EMPTY, bitorder="little")
    board.vacant.view(np.uint8)[: len(vacant)] = vacant
    state["height"], state["width"], state["stride"] = height, width, frame[1]
    state["frame"], state["ring_mask"] = len(board.cells), ring_size(height * width) - 1
    state["room"], state["food_count"] = np.count_nonzero(field != WALL), len(foods)
    state["clock"], state["length"], state["heading"] = length, length, level.heading
    state["level"] = NO_LEVEL
    state["patience"] = 2 * height * width if patience == "auto" else patience or NEVER


def _check_walls_fit(params: Params, height: int, width: int) -> None:
    has_room = params.walls + params.start_length < height * width
    if not (has_room and can_reset(try_to_reset, params, boards_for(params, 1))):
        raise BadValue(
            f"walls={params.walls} is too many for a {height}x{width} board with a snake of "
            f"{params.start_length}: the free cells must stay connected, with no dead end"
        )
