"""A board with its episode as one packed record, and the compiled copies to and from those."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from snake_env.compiler.jit import compiling, inlined, kernel
from snake_env.compiler.numba_internals import BaseContext, Signature, TypingContext, cgutils
from snake_env.compiler.prefetch import prefetch, prefetch_row
from snake_env.engine.memory import copy_rows

#: The episodes and each array of the boards, seen as bytes, with a row for each board.
Parts = tuple[np.ndarray, ...]
# A large bank does not fit in the processor's cache, so records are asked for this far ahead.
_AHEAD = 4


def record_type(episodes: np.ndarray, boards: Any) -> np.dtype:
    """The type of a packed board: its episode, then its row of each array of `boards`."""
    arrays = (episodes, *boards)
    return np.dtype([("", array.dtype, array.shape[1:]) for array in arrays])


def as_bytes(array: np.ndarray) -> np.ndarray:
    """A view of the array with a row of bytes for each of its entries."""
    return array.reshape(len(array), -1).view(np.uint8)


def parts_of(episodes: np.ndarray, boards: Any) -> Parts:
    return tuple(map(as_bytes, (episodes, *boards)))


def repacked(records: np.ndarray, wider: np.dtype) -> np.ndarray:
    """The records in a type whose arrays are at least as long, padded with zeros."""
    if records.dtype == wider:
        return records
    padded = np.zeros(len(records), wider)
    for name in wider.names or ():
        copy_rows(records[name], padded[name], slice(None))
    return padded


@intrinsic
def _copy_bytes(
    typing_context: TypingContext, target: types.Type, source: types.Type, count: types.Type
) -> tuple | None:
    """For kernels: `target[:count] = source[:count]`, for arrays of bytes that do not overlap."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
    ) -> ir.Value:
        to = context.make_array(target)(context, builder, args[0]).data
        start = context.make_array(source)(context, builder, args[1]).data
        cgutils.raw_memcpy(builder, to, start, args[2], 1)
        return context.get_dummy_value()

    return types.none(target, source, types.intp), emit


@inlined
def pack(parts: Parts, board: int, record: np.ndarray) -> None:
    """Copy a board into the bytes of a record."""
    at = 0
    for part in parts:
        _copy_bytes(record[at:], part[board], part.shape[1])
        at += part.shape[1]


@inlined
def unpack(record: np.ndarray, parts: Parts, board: int) -> None:
    """Copy the bytes of a record onto a board."""
    at = 0
    for part in parts:
        _copy_bytes(part[board], record[at:], part.shape[1])
        at += part.shape[1]


def _copy_all(
    parts: Parts, boards: np.ndarray, records: np.ndarray, slots: np.ndarray, saves: bool
) -> None:
    for pair in range(len(boards)):
        later = slots[min(pair + _AHEAD, len(slots) - 1)]
        if saves:  # it overwrites the record, so to fetch all of it first would be slower
            prefetch(records, later * records.shape[1])
            pack(parts, boards[pair], records[slots[pair]])
        else:
            prefetch_row(records, later)
            unpack(records[slots[pair]], parts, boards[pair])


class Packer:
    """Copies boards to and from an array of packed records. It checks no index.

    Indices come in two int64 arrays of one length, and the copies are made in that order.
    """

    def __init__(self, episodes: np.ndarray, boards: Any) -> None:
        self.record_type, self.parts = record_type(episodes, boards), parts_of(episodes, boards)
        ends = list(itertools.accumulate(part.shape[1] for part in self.parts))
        self._spans, self._first = list(map(slice, [0, *ends], ends)), np.zeros(1, np.int64)
        example = (self.parts, self._first, self.parts[0], self._first, True)
        with compiling("saved states"):
            self._copy: Callable = kernel(_copy_all, *example)

    def save(self, records: np.ndarray, slots: np.ndarray, boards: np.ndarray) -> None:
        self._copy(self.parts, boards, as_bytes(records), slots, True)

    def load(self, records: np.ndarray, slots: np.ndarray, boards: np.ndarray) -> None:
        self._copy(self.parts, boards, as_bytes(records), slots, False)

    def rows_of(self, board: int) -> tuple[bytes, ...]:
        """One board's record, cut into its episode and its row of each array."""
        record = np.empty((1, self.record_type.itemsize), np.uint8)
        self._copy(self.parts, np.array([board], np.int64), record, self._first, True)
        return tuple(map(record.tobytes().__getitem__, self._spans))
