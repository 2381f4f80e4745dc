"""`boards`: the fields of a view, as arrays over a whole batch."""

import typing
from collections.abc import Callable
from typing import Any

import numpy as np

from snake_env.engine.batch import Batch
from snake_env.engine.compiled_view import viewer_for
from snake_env.engine.dense import measure, padded_for, store
from snake_env.engine.intrinsics import pick
from snake_env.engine.jit import allocating, kernel
from snake_env.engine.lazy import read_only
from snake_env.engine.view import fields_of

_MOST_AXES = 8


class BoardArrays:
    """Each field of `board`, as a new read-only array whose first axis is the batch.

    Where boards differ in shape, the rest is -1, NaN, False or "". Those also stand for None.
    """

    __slots__ = ("_batch", "_record")

    def __init__(self, batch: Batch, record: str | None = None) -> None:
        """`record` is a field that has fields of its own."""
        self._batch, self._record = batch, record

    def __dir__(self) -> list[str]:
        if self._record:
            return list(self._parts_of(self._record)[0])
        return [it for it in fields_of(self._batch.game.view_type) if not it.startswith("_")]

    def _parts_of(self, field: str) -> tuple[tuple[str, ...], bool]:
        """By its annotation: the fields of a named tuple, and whether there is a tuple of them."""
        kind = typing.get_type_hints(getattr(self._batch.game.view_type, field).fget).get("return")
        item = (typing.get_args(kind) or [kind])[0]
        return getattr(item, "_fields", ()), item is not kind

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        batch, key = self._batch, f"boards.{self._record}.{name}"
        if key not in batch.game.kernels:
            if name not in dir(self):
                raise AttributeError(f"there is no field {name!r}, but {', '.join(dir(self))}")
            if not self._record and self._parts_of(name)[0]:
                return BoardArrays(batch, name)
            gather = _gathering(
                viewer_for(batch.game.view_type, batch.game.causes), self._reader(name)
            )
            batch.game.kernels[key] = kernel(gather, batch.game.params, batch.world.boards)
        with batch.lock:
            return read_only(batch.game.kernels[key](batch.game.params, batch.started_boards()))

    def _reader(self, name: str) -> Callable:
        record = self._record
        if record is None:
            return lambda view: getattr(view, name)
        if self._parts_of(record)[1]:
            return lambda view: [getattr(it, name) for it in getattr(view, record)]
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
