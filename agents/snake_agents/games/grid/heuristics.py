"""A*'s estimates of the steps to food."""

import math
from collections.abc import Sequence

from snake_env.engine import checks
from snake_env.engine.jit import inlined
from snake_env.grid.board import Board, Params, in_frame_of, way_between, way_to_food

NAMES = ("manhattan", "euclidean", "direction")
MANHATTAN, EUCLIDEAN, DIRECTION = range(len(NAMES))


def parse_heuristic(heuristic: str | Sequence[str]) -> tuple[int, int]:
    """One name, or the mean of two as "a+b" or a pair."""
    names = heuristic if isinstance(heuristic, list | tuple) else str(heuristic).split("+")
    if len(names) not in (1, 2):
        raise checks.BadValue(f"heuristic must be one name or two, not {heuristic!r}")
    kinds = [NAMES.index(checks.choice("heuristic", name, NAMES)) for name in names]
    return kinds[0], kinds[-1]


@inlined
def estimate(params: Params, board: Board, cell: int, heading: int, kind: int) -> float:
    if kind == EUCLIDEAN:
        least = math.inf
        for slot in range(board.state.food_count):
            down, right = way_between(params, board, cell, board.foods[slot])
            least = min(least, down * down + right * right)
        return math.sqrt(least)
    down, right = way_to_food(params, board, cell)
    if kind == MANHATTAN:
        return abs(down) + abs(right)
    ahead, aside = in_frame_of(heading, down, right)
    if ahead == 0:
        return 3
    if ahead > 0:
        return 2 if aside else 1
    return 4 if aside else 5
