"""Long paths through a level, on which a snake can start when no straight line fits it."""

import itertools

import numpy as np

from snake_env.grid.level import STEPS, Position

_STARTS_TO_TRY = 64


def sweep(height: int, width: int) -> np.ndarray:
    """Every cell of an open board in the order of one path, as (row, column).

    It sweeps column by column and comes back along the top row, which closes a cycle. An odd
    width is swept by rows instead. With two odd sides no cycle exists, and the path stays open.
    """
    if width % 2 and not height % 2:
        return sweep(width, height)[:, ::-1]
    cells = np.indices((height, width)).T.copy()
    kept_free = 0 if width % 2 else 1
    lanes = cells[:, kept_free:]
    lanes[1::2] = lanes[1::2, ::-1].copy()
    return np.concatenate([lanes.reshape(-1, 2), cells[::-1, :kept_free].reshape(-1, 2)])


def find_track(free: np.ndarray, food: np.ndarray, length: int) -> np.ndarray:
    """A path of more than `length` cells if one is found; only its last cell may hold food."""
    if free.all():
        return sweep(*free.shape)
    cells, foods = ({(row, at) for row, at in np.argwhere(it).tolist()} for it in (free, food))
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
