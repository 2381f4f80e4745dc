"""A reset cannot fail, so options that may leave it no room are tried when a game is set up."""

from collections.abc import Callable

import numpy as np

from snake_env.compiler.intrinsics import pick
from snake_env.compiler.jit import kernel
from snake_env.engine.rng import RNG

_TRIES = 16


def can_reset(try_to_reset: Callable, params: tuple, boards: tuple) -> bool:
    """Whether `try_to_reset(params, board, rng)` succeeds often enough to retry until it does."""
    arguments = (params, boards, np.zeros(1, RNG))
    return kernel(_retrying(try_to_reset), *arguments)(*arguments)


def _retrying(try_to_reset: Callable) -> Callable:
    def reset_soon(params: tuple, boards: tuple, generators: np.ndarray) -> bool:
        succeeded = False
        for _ in range(_TRIES):
            succeeded = succeeded or try_to_reset(params, pick(boards, 0), generators[0])
        return succeeded

    return reset_soon
