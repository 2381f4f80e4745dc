"""Which level an episode draws: numbers of generated levels, and weights for any levels."""

from numbers import Integral

import numpy as np

from snake_env.compiler.jit import inlined
from snake_env.engine.rng import Rng, below
from snake_env.support.checks import BadType, BadValue

LEVEL_NUMBERS = 2**31
#: The weights are scaled to this sum.
_DRAWS = 2**32
_MOST_NUMBERS = 2**24
#: For an episode that draws each of its levels as often as the next.
NO_CHOICE = np.zeros((0, 2), np.int64)


def is_numbered(level: object) -> bool:
    """Whether the option `level` gives generated levels, and not drawn ones."""
    if isinstance(level, list | tuple) and level:
        level = level[0]
    return isinstance(level, Integral | range | np.ndarray)


def checked_numbers(name: str, given: object) -> np.ndarray:
    numbers = _flat(name, given, "iu", "whole numbers")
    if numbers.min() < 0 or numbers.max() >= LEVEL_NUMBERS:
        raise BadValue(f"{name} must be numbers from 0 to {LEVEL_NUMBERS - 1}")
    return numbers.astype(np.int64)


def checked_weights(given: object) -> np.ndarray:
    weights = _flat("level_weights", given, "iufb", "numbers").astype(np.float64)
    if not (weights.min() >= 0 and 0 < weights.max() < np.inf):
        raise BadValue("level_weights must be finite, with none below 0 and some above")
    return weights


def _flat(name: str, given: object, kinds: str, what: str) -> np.ndarray:
    if isinstance(given, range):
        given = given[: _MOST_NUMBERS + 1]
    try:
        array = np.atleast_1d(np.asarray(given))
    except ValueError:  # ragged
        array = np.array([None])
    if not 1 <= array.size <= _MOST_NUMBERS:
        raise BadValue(f"{name} must hold 1 to {_MOST_NUMBERS} {what}")
    if array.dtype.kind not in kinds or array.ndim > 1:
        raise BadType(f"{name} must be a flat list of {what}, not {given!r}")
    return array


def choice_of(levels: np.ndarray | range, weights: np.ndarray | None) -> np.ndarray:
    """A row for each level: its number or index, and the draw below which it is the first to be."""
    if weights is None:
        weights = np.ones(len(levels))
    if len(weights) != len(levels):
        raise BadValue(f"{len(levels)} levels need as many level_weights, not {len(weights)}")
    choice, sums = np.empty((len(levels), 2), np.int64), np.cumsum(weights / weights.max())
    choice[:, 0] = np.arange(levels.start, levels.stop) if isinstance(levels, range) else levels
    choice[:, 1] = sums / sums[-1] * _DRAWS
    return choice


@inlined
def draw_level(choice: np.ndarray, rng: Rng) -> int:
    draw, first, last = below(rng, _DRAWS), 0, len(choice) - 1
    while first < last:
        middle = (first + last) >> 1
        if draw < choice[middle, 1]:
            last = middle
        else:
            first = middle + 1
    return choice[first, 0]
