"""The seeds of episodes: `SeedSequence([seed, episode]).generate_state(2, uint64)` for each.

NumPy takes as long to make one sequence as an agent takes for several moves, so the same hash is
worked out here for all the episodes at once. A test holds the two equal.
"""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

_POOL = 4


def episode_seeds(seed: int, numbers: Sequence[int]) -> np.ndarray:
    """For each episode, the seed of its game and the seed of its agent."""
    episodes = np.array(numbers, np.uint32)
    pieces = [seed >> shift & 0xFFFFFFFF for shift in range(0, max(seed.bit_length(), 1), 32)]
    words = [*(np.full_like(episodes, piece) for piece in pieces), episodes]
    words += [np.zeros_like(episodes)] * (_POOL - len(words))
    stir = _hasher(0x43B0D7E5, 0x931E8875)
    pool = [stir(word) for word in words[:_POOL]]
    for source, target in itertools.permutations(range(_POOL), 2):
        pool[target] = _blend(pool[target], stir(pool[source]))
    for word, target in itertools.product(words[_POOL:], range(_POOL)):
        pool[target] = _blend(pool[target], stir(word))
    halves = np.column_stack(list(map(_hasher(0x8B51F9DD, 0x58F38DED), pool)))
    return halves.astype("<u4").view("<u8").astype(np.uint64)


def _hasher(key: int, factor: int) -> Callable[[np.ndarray], np.ndarray]:
    """Its key changes with each call."""

    def hashed(words: np.ndarray) -> np.ndarray:
        nonlocal key
        before, key = key, key * factor & 0xFFFFFFFF
        return _folded((words ^ before) * key)

    return hashed


def _blend(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return _folded(one * 0xCA01F9DD - other * 0x4973F715)


def _folded(words: np.ndarray) -> np.ndarray:
    return words ^ words >> 16
