"""`boards`: the fields of a view, as arrays over a whole batch."""

import functools
import typing
from collections.abc import Callable
from typing import Any

import numpy as np

from snake_env.compiler.intrinsics import pick
from snake_env.compiler.jit import allocating
from snake_env.engine.batch import Batch
from snake_env.engine.game import Game
from snake_env.views.compiled_view import viewer_for
from snake_env.views.concrete import measure, padded_for, store
from snake_env.views.lazy import read_only
from snake_env.views.view import fields_of

_MOST_AXES = 8


class BoardArrays:
    """Each field of `board`, as a new read-only array whose first axis is the batch.

    Where boards differ in shape, the rest is -1, NaN, False or "". Those also stand for None.
    """

    __slots__ = ("_batch", "_record", "_view_type")

    def __init__(self, batch: Batch, record: str | None = None) -> None:
        """With `record`, a field that has fields of its own, it shows those."""
        self._batch, self._record = batch, record
        self._view_type: type = batch.game.view_type

    def __dir__(self) -> list[str]:
        return list(_names_in(self._view_type, self._record))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        batch, record = self._batch, self._record
        if name not in _names_in(self._view_type, record):
            raise AttributeError(f"there is no field {name!r}, but {', '.join(dir(self))}")
        if not record and _parts_of(self._view_type, name)[0]:
            return BoardArrays(batch, name)
        batch.require_started()
        return read_only(batch.run(_gatherer(record, name)))


@functools.cache
def _names_in(view_type: type, record: str | None) -> tuple[str, ...]:
    if record:
        return _parts_of(view_type, record)[0]
    return tuple(name for name in fields_of(view_type) if not name.startswith("_"))


@functools.cache
def _parts_of(view_type: type, field: str) -> tuple[tuple[str, ...], bool]:
    """For a field of named tuples: their fields, and whether it holds several."""
    kind = typing.get_type_hints(getattr(view_type, field).fget).get("return")
    item = (typing.get_args(kind) or [kind])[0]
    return getattr(item, "_fields", ()), item is not kind


def _gatherer(record: str | None, name: str) -> Callable[[Game], Callable]:
    def make(game: Game) -> Callable:
        read = _reader(game.view_type, record, name)
        return _gathering(viewer_for(game.view_type, game.causes), read)

    make.__name__ = f"boards.{record}.{name}"  # a game keeps its kernels by this name
    return make


def _reader(view_type: type, record: str | None, name: str) -> Callable:
    if record is None:
        return lambda view: getattr(view, name)
    if _parts_of(view_type, record)[1]:
        return lambda view: [getattr(item, name) for item in getattr(view, record)]
    return lambda view: getattr(getattr(view, record), name)


def _gathering(view_of: Callable, read: Callable) -> Callable:
    @allocating
    def gather(params: Any, boards: Any) -> np.ndarray:
        shape = np.zeros(_MOST_AXES, np.int64)
        shape[0] = len(boards.state)
        for i in range(shape[0]):
            measure(read(view_of(params, pick(boards, i))), shape, 1)
        rows = padded_for(read(view_of(params, pick(boards, 0))), shape)
        for i in range(shape[0]):
            store(read(view_of(params, pick(boards, i))), rows, i)
        return rows

    return gather
