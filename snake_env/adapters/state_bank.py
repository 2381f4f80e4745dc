"""Numbered slots in which a search keeps the boards of an env."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from snake_env.engine import memory, rng
from snake_env.engine.batch import Batch
from snake_env.engine.packed_boards import repacked
from snake_env.support import checks
from snake_env.support.checks import BadIndex, BadType, BadValue


class StateBank:
    """Numbered slots, each of which can hold a whole board of one env, with its generator.

    The env's `state_bank(size)` makes one. `save` and `load` take two arrays of indices, and copy
    for each pair in turn. A single number in place of an array is paired with all of the other.
    """

    def __init__(
        self, batch: Batch, size: int, observe: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        """`observe` gives the observations of the boards that have just been loaded."""
        self._batch, self._observe = batch, observe
        size, record_type = checks.whole("a bank's size", size, 1), batch.packer.record_type
        memory.check_bytes(size, record_type.itemsize)
        self._records, self._is_filled = np.zeros(size, record_type), np.zeros(size, np.bool_)

    def __len__(self) -> int:
        return len(self._records)

    def save(self, slots: ArrayLike, boards: ArrayLike) -> None:
        """Copy board `boards[i]` into slot `slots[i]`, in place of what that held."""
        slots, boards = self._pairs(slots, boards)
        with self._batch.lock:
            self._batch.require_started()
            self._batch.packer.save(self._fitted_records(), slots, boards)
            self._is_filled[slots] = True

    def load(
        self, slots: ArrayLike, boards: ArrayLike, seed: int | Sequence[int] | None = None
    ) -> np.ndarray:
        """Put slot `slots[i]` on board `boards[i]`, and return the observations of those boards.

        With no seed, each goes on as it would have. With the seed s, chance on board b follows the
        seed s + b. A list or an array gives a seed for each of `boards`.
        """
        slots, boards = self._pairs(slots, boards)
        generators = None if seed is None else _generators(seed, boards)
        with self._batch.lock:
            if not (is_filled := self._is_filled[slots]).all():
                raise BadIndex(f"slot {slots[is_filled.argmin()]} is empty; save a board in it")
            self._batch.load(self._fitted_records(), slots, boards, generators)
            return self._observe(boards)

    def _pairs(self, slots: ArrayLike, boards: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        slots = _indices("slot", slots, len(self))
        boards = _indices("board", boards, self._batch.count)
        if slots.ndim and boards.ndim and len(slots) != len(boards):
            raise BadValue(f"{len(slots)} slots cannot be paired with {len(boards)} boards")
        count = len(slots) if slots.ndim else boards.size
        return np.full(count, slots, np.int64), np.full(count, boards, np.int64)

    def _fitted_records(self) -> np.ndarray:
        """The records, which grow if a larger level has made the env's boards grow."""
        if (record_type := self._batch.packer.record_type) != self._records.dtype:
            memory.check_bytes(len(self), record_type.itemsize)
            self._records = repacked(self._records, record_type)
        return self._records


def _indices(name: str, given: ArrayLike, stop: int) -> np.ndarray:
    indices = np.asarray(given)
    if indices.ndim > 1 or (indices.dtype.kind not in "iu" and indices.size):
        raise BadType(
            f"{name}s must be a whole number or a flat array of them, "
            f"not {indices.dtype.name} of shape {indices.shape}"
        )
    unsigned = indices.astype(np.uint64).ravel()  # so that a negative index is too large
    if len(unsigned) and unsigned[worst := unsigned.argmax()] >= stop:
        raise BadIndex(f"a {name} must be from 0 to {stop - 1}, not {indices.flat[worst]}")
    return indices


def _generators(seed: int | Sequence[int], boards: np.ndarray) -> np.ndarray:
    if not isinstance(seed, list | tuple | range | np.ndarray):
        return rng.states_after(seed, boards)
    if np.shape(seed) != boards.shape:
        raise BadValue(f"{len(boards)} boards need as many seeds, not shape {np.shape(seed)}")
    return rng.states_from(seed)
