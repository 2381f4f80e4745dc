"""One small generator (splitmix64) for each board, so no board depends on batch size or threads.

A generator is any record with a uint64 field `rng`.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy import uint64

from snake_env.compiler.jit import inlined
from snake_env.support import checks

Rng = np.record
RNG = np.dtype([("rng", uint64)])

_STRIDE = uint64(0x9E3779B97F4A7C15)
_LARGEST_PRIME = 2**64 - 59


@inlined
def scramble(bits: Any) -> Any:
    bits = (bits ^ (bits >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return bits ^ (bits >> uint64(31))


@inlined
def below(generator: Rng, count: int) -> int:
    """A random number from 0 to `count` - 1, uniform to within count / 2**32."""
    generator.rng += _STRIDE
    high = scramble(generator.rng) >> uint64(32)
    return int(np.int64((high * uint64(count)) >> uint64(32)))


@inlined
def uniform(generator: Rng) -> float:
    """A random number from 0 up to 1."""
    return below(generator, 2**32) / 2**32


def states_from(seeds: Iterable[object]) -> np.ndarray:
    """A generator state for each seed. Nearby seeds give unrelated streams."""
    if isinstance(seeds, np.ndarray) and seeds.dtype.kind in "iu" and seeds.min(initial=0) >= 0:
        return scramble(seeds.astype(uint64) % uint64(_LARGEST_PRIME))
    return scramble(np.array([checks.seed(seed) % _LARGEST_PRIME for seed in seeds], uint64))


def states_after(seed: object, offsets: np.ndarray) -> np.ndarray:
    """The generator states of the seeds `seed + offsets`, for int64 offsets of 0 or more."""
    if (first := checks.seed(seed)) < 2**63:
        return states_from(offsets.astype(uint64) + uint64(first))
    return states_from(first + offset for offset in offsets.tolist())
