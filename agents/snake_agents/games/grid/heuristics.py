"""A*'s estimates of the steps to food."""

import math
from collections.abc import Sequence

import numpy as np
from numpy import uintp

from snake_env.compiler.jit import compiled, inlined
from snake_env.grid.board import Board, Params, in_frame_of, way_between, way_to_food
from snake_env.support import checks

NAMES = ("manhattan", "euclidean", "direction")
MANHATTAN, EUCLIDEAN, DIRECTION = range(len(NAMES))
# From a cell, in the search of that number: the way to the food that is fewest steps off, and the
# least squared distance to any.
BEARING = np.dtype(
    [*[(name, np.int64) for name in ("search", "down", "right", "steps")], ("squared", np.float64)]
)


def parse_heuristic(heuristic: str | Sequence[str]) -> tuple[int, int]:
    """The two heuristics to average, from one name, or two as "a+b" or a pair."""
    names = heuristic if isinstance(heuristic, list | tuple) else str(heuristic).split("+")
    if len(names) not in (1, 2):
        raise checks.BadValue(f"heuristic must be one name or two, not {heuristic!r}")
    kinds = [NAMES.index(checks.choice("heuristic", name, NAMES)) for name in names]
    return kinds[0], kinds[-1]


@inlined
def food_from(
    params: Params, board: Board, bearings: np.ndarray, search: int, cell: int
) -> np.record:
    """Where food lies from this cell. It is cached, since a search may come here often."""
    bearing = bearings[uintp(cell)]
    if bearing.search != search:
        bearing.search = search
        take_bearing(params, board, bearing, cell)
    return bearing


@compiled
def take_bearing(params: Params, board: Board, bearing: np.record, cell: int) -> None:
    bearing.down, bearing.right = way_to_food(params, board, cell)
    bearing.steps, least = abs(bearing.down) + abs(bearing.right), math.inf
    for slot in range(board.state.food_count):
        down, right = way_between(params, board, cell, board.foods[slot])
        least = min(least, float(down * down + right * right))
    bearing.squared = least


@inlined
def estimate(bearing: np.record, heading: int, kind: int) -> float:
    if kind == MANHATTAN:
        return bearing.steps
    if kind == EUCLIDEAN:
        return math.sqrt(bearing.squared)
    ahead, aside = in_frame_of(heading, bearing.down, bearing.right)
    if ahead == 0:
        return 3
    if ahead > 0:
        return 2 if aside else 1
    return 4 if aside else 5
