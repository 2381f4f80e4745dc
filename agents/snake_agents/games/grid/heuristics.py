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
# least squared distance to any. `own` is a user's estimate, or 0 until that is asked for.
BEARING = np.dtype(
    [
        *[(name, np.int64) for name in ("search", "down", "right", "steps")],
        *[(name, np.float64) for name in ("squared", "own")],
    ]
)


def parse_heuristic(heuristic: str | Sequence[str]) -> tuple[int, int]:
    """The two heuristics to average, from one name, or two as "a+b" or a pair."""
    names = heuristic if isinstance(heuristic, list | tuple) else str(heuristic).split("+")
    if len(names) not in (1, 2):
        raise checks.BadValue(f"heuristic must be one name or two, not {heuristic!r}")
    for name in names:
        if name not in NAMES:
            raise checks.BadValue(
                f"heuristic must be one of {', '.join(NAMES)}, or a function of your own, "
                f"as in mine.py:estimate, not {name!r}"
            )
    kinds = [NAMES.index(name) for name in names]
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
    bearing.squared, bearing.own = least, 0.0


@inlined
def built_in_estimate(
    params: Params, board: Board, bearing: np.record, node: np.record, kinds: tuple[int, int]
) -> float:
    """The mean of two of our heuristics, for a node of a search."""
    first, second = kinds
    return (_estimate(bearing, node.heading, first) + _estimate(bearing, node.heading, second)) / 2


@inlined
def _estimate(bearing: np.record, heading: int, kind: int) -> float:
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
