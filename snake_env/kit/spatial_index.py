"""A spatial index, which finds the things near a point without looking at all of them.

The field is cut into squares, and the things in each square are chained into a list. A thing is a
record with the fields of `THING`. `rank_nearest` serves up to 32,768 things.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import float64, int64, uintp

from snake_env.compiler.jit import inlined

#: What ends a list, and stands for no thing.
NONE = -1
THING = [("x", float), ("y", float), ("next", np.int32), ("square", np.int32)]
# Up to this many things are quicker to look through than to look up, and share one square.
_FEW = 24
_THINGS_A_SQUARE = 2
# A rank is a squared distance whose last bits give way to an index, so that it sorts as one number.
_INDEX_MASK, _LAST_RANK = 2**15 - 1, 2**63 - 1


class Grid(NamedTuple):
    #: One over the side of a square; 0 if one square covers the field.
    per_unit: float
    rows: int
    columns: int


class Index(NamedTuple):
    """Things of one kind, on one board."""

    grid: Grid
    #: The first thing in each square.
    squares: np.ndarray
    things: np.ndarray


class Near(NamedTuple):
    """A walk over the things in a block of squares. It has ended when `thing` is NONE."""

    thing: int
    square: int
    row_end: int
    last: int
    span: int


def grid_for(width: float, height: float, things: int, least_side: float = 0.0) -> Grid:
    if things <= _FEW:
        return Grid(0.0, 1, 1)
    side = max(math.sqrt(width * height * _THINGS_A_SQUARE / things), least_side)
    return Grid(1 / side, math.ceil(height / side), math.ceil(width / side))


def new_squares(boards: int, grid: Grid) -> np.ndarray:
    """The squares of an index for each board. They must be cleared before use."""
    return np.zeros((boards, grid.rows * grid.columns), np.int32)


def new_ranks() -> np.ndarray:
    """Room for `rank_nearest`. The spare keeps two threads' ranks in separate cache lines."""
    return np.zeros(64, np.int64)


@inlined
def _band(grid: Grid, coordinate: float, count: int) -> int:
    return min(max(int(coordinate * grid.per_unit), 0), count - 1)


@inlined
def _square_at(grid: Grid, x: float, y: float) -> int:
    if not grid.per_unit:
        return 0
    return _band(grid, y, grid.rows) * grid.columns + _band(grid, x, grid.columns)


@inlined
def clear(index: Index) -> None:
    for square in range(len(index.squares)):
        index.squares[square] = NONE


@inlined
def add(index: Index, which: int) -> None:
    thing = index.things[uintp(which)]
    thing.square = _square_at(index.grid, thing.x, thing.y)
    thing.next, index.squares[uintp(thing.square)] = index.squares[uintp(thing.square)], which


@inlined
def refill(index: Index, first: int, stop: int) -> None:
    """Index just this range of things, where they are now. Each square lists them in order."""
    clear(index)
    for which in range(stop - 1, first - 1, -1):
        add(index, which)


@inlined
def remove(index: Index, which: int) -> None:
    thing = index.things[uintp(which)]
    before = index.squares[uintp(thing.square)]
    if before == which:
        index.squares[uintp(thing.square)] = thing.next
        return
    while index.things[uintp(before)].next != which:
        before = index.things[uintp(before)].next
    index.things[uintp(before)].next = thing.next


@inlined
def move(index: Index, which: int, x: float, y: float) -> None:
    thing = index.things[uintp(which)]
    thing.x, thing.y = x, y
    if _square_at(index.grid, x, y) != thing.square:
        remove(index, which)
        add(index, which)


@inlined
def things_near(index: Index, x: float, y: float, reach: float) -> Near:
    """Starts a walk over all things within `reach`, and some beyond."""
    grid = index.grid
    if not grid.per_unit:
        return Near(int(int64(index.squares[0])), 0, 0, 0, 0)
    first, last = _square_at(grid, x - reach, y - reach), _square_at(grid, x + reach, y + reach)
    span = _band(grid, x + reach, grid.columns) - _band(grid, x - reach, grid.columns)
    return _skip_empty(index, Near(NONE, first - 1, first + span, last, span))


@inlined
def next_near(index: Index, near: Near) -> Near:
    thing = int(int64(index.things[uintp(near.thing)].next))
    return _skip_empty(index, Near(thing, near.square, near.row_end, near.last, near.span))


@inlined
def _skip_empty(index: Index, near: Near) -> Near:
    thing, square, row_end, last, span = near
    while thing == NONE and square != last:
        square += 1
        if square > row_end:
            row_end += index.grid.columns
            square = row_end - span
        thing = int(int64(index.squares[uintp(square)]))
    return Near(thing, square, row_end, last, span)


@inlined
def squared_gap(thing: np.record, x: float, y: float) -> float:
    return (thing.x - x) ** 2 + (thing.y - y) ** 2


@inlined
def _first_reach(grid: Grid, count: int) -> float:
    """How far a search for this many things looks at first."""
    return math.sqrt(count / _THINGS_A_SQUARE) / grid.per_unit if grid.per_unit else math.inf


@inlined
def _spans_field(grid: Grid, reach: float) -> bool:
    return not grid.per_unit or reach * grid.per_unit >= max(grid.rows, grid.columns)


@inlined
def nearest(index: Index, x: float, y: float, but: int = NONE) -> tuple[float, int]:
    """The squared distance to the nearest thing, and which it is; of equals, the first."""
    least, best, reach = math.inf, NONE, _first_reach(index.grid, 1)
    while True:
        near = things_near(index, x, y, reach)
        while near.thing != NONE:
            which, near = near.thing, next_near(index, near)
            squared = squared_gap(index.things[uintp(which)], x, y)
            is_nearer = (squared < least) | ((squared == least) & (which < best))
            least, best = (squared, which) if is_nearer & (which != but) else (least, best)
        if _spans_field(index.grid, reach) or least < reach**2:
            return least, best
        reach *= 2


@inlined
def rank_nearest(index: Index, x: float, y: float, but: int, ranks: np.ndarray, count: int) -> None:
    """Put the `count` nearest things into `ranks`, nearest first, for `ranked` to read."""
    reach = _first_reach(index.grid, count)
    while True:
        for place in range(count):
            ranks[place] = _LAST_RANK
        near = things_near(index, x, y, reach)
        while near.thing != NONE:
            which, near = near.thing, next_near(index, near)
            rank = _rank(squared_gap(index.things[uintp(which)], x, y)) | which
            rank = _LAST_RANK if which == but else rank
            for place in range(count):  # an insertion without branches
                ranks[place], rank = min(ranks[place], rank), max(ranks[place], rank)
        if _spans_field(index.grid, reach) or ranks[count - 1] < _rank(reach**2):
            return
        reach *= 2


@inlined
def _rank(squared: float) -> int:
    """A squared distance as a whole number that sorts alike, as the bits of positive floats do."""
    return int(float64(squared).view(int64) & ~_INDEX_MASK)


@inlined
def ranked(ranks: np.ndarray, place: int) -> int:
    """The thing in this place, or NONE if there are too few."""
    return NONE if ranks[place] == _LAST_RANK else ranks[place] & _INDEX_MASK
