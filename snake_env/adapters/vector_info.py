"""From a step's outcome to the `info` of a Gymnasium vector env."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from snake_env.compiler.jit import kernel
from snake_env.engine.game import Game, Outcome
from snake_env.support import checks


class InfoWriter:
    """Makes a vector env's `info`, in which each key has a mask."""

    def __init__(self, game: Game, is_numeric: bool) -> None:
        self._names = np.array(game.causes)
        self._is_numeric = checks.flag("numeric_info", is_numeric)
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
    """`_name_causes`, compiled. NumPy would add a tenth to a step."""
    letters = np.zeros((1, 1), np.uint32)
    return kernel(_name_causes, np.zeros(0, np.uint8), letters, letters[0], np.zeros(0, np.bool_))
