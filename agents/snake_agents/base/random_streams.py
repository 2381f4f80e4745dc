"""Gives hand-written agents their own streams of `random` and `numpy.random`."""

import random
import secrets
from typing import Any, Self

import numpy as np
from numpy.random import mtrand

# Any large odd number would spread a seed over all the bits.
_SPREAD, _ALL_BITS = 0x9E3779B97F4A7C15F39CC0605CEDC835, 2**128 - 1


class RandomStreams:
    """Inside `with`, the global generators are the agent's; afterwards the caller's go on.

    NumPy's is a PCG64 meanwhile, which takes a tenth of the time of its own to seed or save.
    """

    def __init__(self, has_own_process: bool = False) -> None:
        """In a process of its own there is no caller to put back, which saves most of the time."""
        self._bits, self._has_own_process = np.random.PCG64(0), has_own_process
        self._state: Any = self._bits.state
        #: By board, a seed that has not been used yet, or both generators' states.
        self._streams: dict[int, int | tuple[tuple, dict]] = {}
        self._board: int | None = None
        self._outer: Any = None

    def __enter__(self) -> Self:
        bits = mtrand.get_bit_generator()
        self._outer = None if self._has_own_process else (random.getstate(), bits)
        if bits is not self._bits:
            mtrand.set_bit_generator(self._bits)
        return self

    def __exit__(self, *error: object) -> None:
        if self._has_own_process:
            return
        self._put_aside()
        (state, bits), self._outer = self._outer, None
        random.setstate(state)
        mtrand.set_bit_generator(bits)

    def seed(self, board: int, seed: int) -> None:
        self._put_aside()
        self._streams[board] = seed

    def switch_to(self, board: int) -> None:
        """Go on with this board's stream."""
        if board == self._board:
            return
        self._put_aside()
        self._board, stream = board, self._streams.get(board)
        if isinstance(stream, tuple):
            random.setstate(stream[0])
            np.random.set_state(stream[1])
        else:
            self.start(secrets.randbits(64) if stream is None else stream)

    def start(self, seed: int) -> None:
        """Begin the stream in use anew."""
        random.seed(seed)
        self._state["state"]["state"] = seed * _SPREAD & _ALL_BITS
        np.random.set_state(self._state)

    def _put_aside(self) -> None:
        if self._board is not None:
            self._streams[self._board] = random.getstate(), np.random.get_state(legacy=False)
            self._board = None
