"""The sequences that a view's fields return.

In Python each function gives a plain tuple or a read-only array. In compiled code it gives a
`Lazy`, which works out only the entries that are read, so `board.walls[row, column]` is one load.
"""

import functools
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

import numpy as np
from numba import types
from numba.extending import overload, register_jitable

from snake_env.compiler.code_graph import native
from snake_env.views.lazy_type import INLINE, INLINED_PART, Lazy, new_lazy_array, new_lazy_tuple

Source = TypeVar("Source")
Item = TypeVar("Item")
Context = TypeVar("Context", bound=Hashable)
#: One cell in compiled code, and many at once in Python.
Cells = int | slice
Index = int | np.ndarray


def read_only(array: np.ndarray) -> np.ndarray:
    array.setflags(write=False)
    return array


@native
def lazy_tuple(at: Callable[[Source, int], Item], source: Source, count: int) -> tuple[Item, ...]:
    """For a view's field: a tuple of `at(source, i)` for each i below `count`.

    Compiled code works out only the entries that it reads.
    """
    return tuple([at(source, place) for place in range(count)])


@overload(lazy_tuple, **INLINE)
def _lazy_tuple(at: types.Type, source: types.Type, count: types.Type) -> Callable:
    return lambda at, source, count: new_lazy_tuple(at, source, 0, 1, count)


@native
def lazy_array(at: Callable[..., object], source: object, shape: tuple[int, ...]) -> np.ndarray:
    """For a view's field: a read-only array of `at(source, i)`, or of `at(source, i, j)`.

    `shape` has one or two axes. Python calls `at` once, with arrays of indices, and compiled code
    calls it for each entry that it reads, so `at` must work on both.
    """
    return read_only(np.array(at(source, *_indices(shape))))


@functools.lru_cache(maxsize=256)
def _indices(shape: tuple[int, ...]) -> tuple[np.ndarray, ...]:
    return np.indices(shape, sparse=True)


@overload(lazy_array, **INLINE)
def _lazy_array(at: types.Type, source: types.Type, shape: types.Type) -> Callable:
    if len(shape) == 1:
        return lambda at, source, shape: new_lazy_array(at, source, 0, 1, shape[0])
    return lambda at, source, shape: new_lazy_array(_row, (at, source, shape[1]), 0, 1, shape[0])


@register_jitable(**INLINED_PART)
def _row(table: tuple, row: int) -> Lazy:
    return new_lazy_array(_entry, (table[0], table[1], row), 0, 1, table[2])


@register_jitable(**INLINED_PART)
def _entry(row: tuple, column: int) -> object:
    return row[0](row[1], row[2], column)


@native
def lazy_plane(
    at: Callable[[Source, Cells], np.ndarray],
    source: Source,
    size: tuple[int, int],
    stride: int,
    border: int,
) -> np.ndarray:
    """For a view's field: a read-only array of `at(source, cell)`, with the shape `size`.

    The cells are stored flat, in rows of `stride`, inside a frame that is `border` cells wide.
    Python calls `at` once, with a slice of cells, and compiled code for each cell that it reads.
    """
    rows = at(source, slice(border * stride, (border + size[0]) * stride)).reshape(-1, stride)
    return read_only(rows[:, border : border + size[1]].copy())


@overload(lazy_plane, **INLINE)
def _lazy_plane(
    at: types.Type, source: types.Type, size: types.Type, stride: types.Type, border: types.Type
) -> Callable:
    return lambda at, source, size, stride, border: new_lazy_array(
        _cells_from, (at, source, size[1]), border * stride + border, stride, size[0]
    )


@register_jitable(**INLINED_PART)
def _cells_from(plane: tuple, first: int) -> Lazy:
    return new_lazy_array(plane[0], plane[1], first, 1, plane[2])


@native
def mapped(
    function: Callable[[Context, int], Item], context: Context, numbers: Iterable[int]
) -> tuple[Item, ...]:
    """`function(context, number)` for each number. Python remembers the results."""
    numbers = numbers.tolist() if isinstance(numbers, np.ndarray) else numbers
    return tuple(map(_remembering(function, context), numbers))


@functools.lru_cache(maxsize=16)
def _remembering(function: Callable, context: Hashable) -> Callable:
    return functools.cache(functools.partial(function, context))


@overload(mapped, **INLINE)
def _mapped(function: types.Type, context: types.Type, numbers: types.Type) -> Callable:
    return lambda function, context, numbers: new_lazy_tuple(
        _applied, (function, context, numbers), 0, 1, len(numbers)
    )


@register_jitable(**INLINED_PART)
def _applied(mapping: tuple, place: int) -> object:
    return mapping[0](mapping[1], mapping[2][place])


@native
def ordered(numbers: np.ndarray, count: int) -> list[int]:
    """The first `count` of these distinct whole numbers, least first."""
    return sorted(numbers[:count].tolist())


@overload(ordered, **INLINE)
def _ordered(numbers: types.Array, count: types.Type) -> Callable:
    return lambda numbers, count: new_lazy_tuple(_least_but, (numbers, count), 0, 1, count)


@register_jitable(**INLINED_PART)
def _least_but(given: tuple[np.ndarray, int], skipped: int) -> int:
    """The number with `skipped` smaller ones, found by bisection: there is no room to sort in."""
    numbers, count = given
    low = high = np.int64(numbers[0])
    for place in range(1, count):
        low, high = min(low, numbers[place]), max(high, numbers[place])
    while low < high and skipped:
        middle, smaller = (low + high) >> 1, 0
        for place in range(count):
            smaller += numbers[place] <= middle
        low, high = (low, middle) if smaller > skipped else (middle + 1, high)
    return int(low)
