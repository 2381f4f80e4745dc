"""What the adapters of a whole batch share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

from snake_env.engine import checks
from snake_env.engine.batch import Batch
from snake_env.engine.board_arrays import BoardArrays
from snake_env.engine.checks import BadValue
from snake_env.engine.game import Outcome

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

    def __init__(self, causes: tuple[str, ...], is_numeric: object) -> None:
        self._names, self._is_numeric = np.array(causes), checks.flag("numeric_info", is_numeric)

    def __call__(self, outcome: Outcome, mask: np.ndarray) -> dict[str, Any]:
        info = {}
        for key, array in zip(outcome.info._fields, outcome.info, strict=True):
            info[key], info["_" + key] = array, mask.copy()
        if self._is_numeric:
            info["cause"], info["_cause"] = outcome.causes.astype(np.int64), mask.copy()
            return info
        has_cause = (outcome.causes != 0) & mask
        ended = has_cause.nonzero()[0]
        if len(ended):
            info["cause"] = np.zeros(len(mask), self._names.dtype)
            info["cause"][ended] = self._names[outcome.causes[ended]]
            info["_cause"] = has_cause
        return info
