"""What the adapters of a whole batch share."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

from snake_env.engine import checks
from snake_env.engine.batch import Batch
from snake_env.engine.board_arrays import BoardArrays
from snake_env.engine.checks import BadValue
from snake_env.engine.game import Game, Outcome
from snake_env.engine.jit import kernel

Seeds = int | Sequence[int | None] | None
Step = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]


class ShowsBoards:
    batch: Batch

    @property
    def board(self) -> tuple[Any, ...]:
        """A live, read-only view of each board."""
        return tuple(map(self.batch.view, range(self.batch.count)))

    @property
    def boards(self) -> BoardArrays:
        """The same fields, each as one read-only array over all the boards."""
        return BoardArrays(self.batch)


def seeds_for(seed: Seeds, count: int) -> Sequence[int | None] | None:
    """Board i under seed s is the single env under seed s + i."""
    if seed is None:
        return None
    if not isinstance(seed, list | tuple | range | np.ndarray):
        return range(checks.seed(seed), checks.seed(seed) + count)
    if len(seed) != count:
        raise BadValue(f"{count} envs need {count} seeds, not {len(seed)}")
    return list(seed)


def batched_space(space: spaces.Space, count: int) -> spaces.Space:
    """`batch_space`, but a box's bounds are views: copies would outweigh the boards themselves.

    This is the one place that names Gymnasium's private API.
    """
    if not isinstance(space, spaces.Box):
        return batch_space(space, count)
    batched = batch_space(space, 1)
    batched._shape = (count, *space.shape)
    for bound in ("low", "high", "bounded_below", "bounded_above"):
        setattr(batched, bound, np.broadcast_to(getattr(space, bound), batched._shape))
    return batched


class InfoWriter:
    """Makes a vector env's `info`, in which each key has a mask."""

    def __init__(self, game: Game, is_numeric: object) -> None:
        self._names, self._is_numeric = (
            np.array(game.causes),
            checks.flag("numeric_info", is_numeric),
        )
        self._letters = self._names.view(np.uint32).reshape(len(self._names), -1)
        self._keys = [(key, "_" + key) for key in game.info_type._fields]

    def __call__(self, outcome: Outcome, mask: np.ndarray) -> dict[str, Any]:
        info, causes = {}, outcome.causes
        for (key, mask_key), array in zip(self._keys, outcome.info, strict=False):
            info[key], info[mask_key] = array, mask.copy()
        if self._is_numeric:
            info["cause"], info["_cause"] = causes.astype(np.int64), mask.copy()
        elif np.count_nonzero(causes):
            names, has_cause = np.zeros(len(mask), self._names.dtype), mask.copy()
            if _naming()(causes, self._letters, names.view(np.uint32), has_cause):
                info["cause"], info["_cause"] = names, has_cause
        return info


def _name_causes(
    causes: np.ndarray, letters: np.ndarray, names: np.ndarray, has_cause: np.ndarray
) -> bool:
    """Spell out the causes where `has_cause` allows, and clear it where there is none."""
    has_any, width = False, np.uintp(letters.shape[1])
    for i in range(len(causes)):
        has_cause[i] &= causes[i] != 0
    for i in range(np.uintp(len(causes))):
        if has_cause[i]:
            if causes[i] >= len(letters):
                raise IndexError("a step gave no index in `causes`")
            has_any, name, cause = True, names[i * width :], letters[causes[i]]
            for place in range(width):
                name[place] = cause[place]
    return has_any


@functools.cache
def _naming() -> Callable:
    """NumPy would take a tenth of a large batch's step for this, all of it on one thread."""
    letters = np.zeros((1, 1), np.uint32)
    return kernel(_name_causes, np.zeros(0, np.uint8), letters, letters[0], np.zeros(0, np.bool_))
