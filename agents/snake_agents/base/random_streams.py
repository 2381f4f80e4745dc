"""Gives hand-written agents their own streams of `random` and `numpy.random`."""

import random
import secrets
from typing import Any, Self

import numpy as np

# Any odd numbers would do.
_SPREAD, _INCREMENT = 0x2360ED051FC65DA44385DF649FCCF645, 0x5851F42D4C957F2D14057B7EF767814F


class RandomStreams:
    """Inside `with`, the global generators are the agent's; afterwards the caller's go on.

    NumPy's is a PCG64 meanwhile, which takes a tenth of the time of its own to seed or save.
    """

    def __init__(self) -> None:
        self._bits = np.random.PCG64(0)
        #: By board, a seed that has not been used yet, or both generators' states.
        self._streams: dict[int, int | tuple[Any, Any]] = {}
        self._board: int | None = None
        self._outer: Any = None

    def __enter__(self) -> Self:
        self._outer = random.getstate(), np.random.get_bit_generator()
        np.random.set_bit_generator(self._bits)
        return self

    def __exit__(self, *error: object) -> None:
        self._put_aside()
        (state, bits), self._outer = self._outer, None
        random.setstate(state)
        np.random.set_bit_generator(bits)

    def seed(self, board: int, seed: int) -> None:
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
        state = {"state": seed * _SPREAD % 2**128, "inc": _INCREMENT}
        np.random.set_state(
            {"bit_generator": "PCG64", "state": state, "has_uint32": 0, "uinteger": 0}
        )

    def _put_aside(self) -> None:
        if self._board is not None:
            self._streams[self._board] = random.getstate(), np.random.get_state(legacy=False)
            self._board = None
