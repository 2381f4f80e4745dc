"""Long paths through a level, on which a snake can start when no straight line fits it."""

import itertools
from typing import Any

import numpy as np

from snake_env.compiler.jit import inlined
from snake_env.grid.level import STEPS, Position

_STARTS_TO_TRY = 64


@inlined
def sweep_place(row: Any, column: Any, height: int, width: int) -> Any:
    """A cell's place on one path through an open board. It takes arrays of cells too.

    The path sweeps column by column and comes back along the top row, which closes a cycle. An odd
    width is swept by rows instead. With two odd sides no cycle exists: the path weaves up the last
    two columns, and closes but for the top right corner, where it starts.
    """
    if width & 1 and not height & 1:
        row, column, height, width = column, row, width, height
    lane, down = height - 1, row - 1
    place = column * lane + down + (column & 1) * (lane - 1 - 2 * down)
    if width & 1:
        woven = (width - 2) * lane + 2 * (lane - row) + ((column - width + row) & 1)
        place = place + (column >= width - 2) * (woven - place)
    return (row > 0) * (width + place) + (row == 0) * (width - 1 - column)


def sweep(height: int, width: int) -> np.ndarray:
    """Every (row, column), in the order of `sweep_place`."""
    rows, columns = cells = np.indices((height, width)).reshape(2, -1)
    return cells.T[np.argsort(sweep_place(rows, columns, height, width))]


def find_track(free: np.ndarray, food: np.ndarray, length: int) -> np.ndarray:
    """A path of more than `length` cells if one is found; only its last cell may hold food."""
    if free.all():
        return sweep(*free.shape)
    cells, foods = ({(row, at) for row, at in np.argwhere(mask).tolist()} for mask in (free, food))
    longest: list[Position] = []
    visited = 0
    for tried, start in enumerate(sorted(cells)):
        path = _hug_walls(start, cells, foods, limit=4 * length + 64)
        longest = max(longest, path, key=len)
        visited += len(path)
        if len(longest) > length or (tried >= _STARTS_TO_TRY and visited > 4 * free.size):
            break
    return np.array(longest, np.int64).reshape(-1, 2)


def _hug_walls(
    start: Position, cells: set[Position], foods: set[Position], limit: int
) -> list[Position]:
    """Warnsdorff's rule: go on to the cell with the fewest exits, but to a dead end last."""
    path = {start: None}

    def exits(cell: Position, among: set[Position]) -> list[Position]:
        around = ((cell[0] + down, cell[1] + right) for down, right in STEPS)
        return [other for other in around if other in among and other not in path]

    head = start
    while len(path) < limit and (onward := exits(head, cells)):
        head = min(onward, key=lambda cell: len(exits(cell, cells)) or len(STEPS))
        path[head] = None
    return [*path, *itertools.islice(exits(head, foods), 1)]
