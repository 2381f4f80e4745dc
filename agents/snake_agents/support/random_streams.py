"""Seeded streams of the global generators, so that an agent that draws from them repeats.

The generators are those of `random`, of `numpy.random`, of both inside Numba, and torch's on a CPU.
"""

import random
import secrets
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import wrapt
from numpy.random import mtrand

from snake_env.compiler import numba_random

if TYPE_CHECKING:
    import torch

# Any large odd number would spread a seed over all the bits.
_SPREAD, _ALL_BITS = 0x9E3779B97F4A7C15F39CC0605CEDC835, 2**128 - 1
#: The seed of the stream in use, in case torch is imported meanwhile. None outside a stream.
_current_seed: int | None = None
_torch_generator: "torch.Generator | None" = None


def _adopt_torch(module: ModuleType) -> None:
    global _torch_generator
    _torch_generator = generator = module.default_generator
    if _current_seed is not None:
        generator.manual_seed(_current_seed)


wrapt.register_post_import_hook(_adopt_torch, "torch")


class _States(NamedTuple):
    """The states of all the generators, and the seed of the stream that they belong to."""

    seed: int | None
    python: tuple
    numpy: Any
    numba: list[bytes]
    #: None if torch had not been imported.
    torch: "torch.Tensor | None"

    @classmethod
    def save(cls) -> Self:
        of_torch = None if _torch_generator is None else _torch_generator.get_state()
        of_numpy = np.random.get_state(legacy=False)
        return cls(_current_seed, random.getstate(), of_numpy, numba_random.get_state(), of_torch)

    def restore(self, with_numpy: bool = True) -> None:
        global _current_seed
        _current_seed = self.seed
        random.setstate(self.python)
        if with_numpy:
            np.random.set_state(self.numpy)
        numba_random.set_state(self.numba)
        if _torch_generator is None:
            return
        if self.torch is not None:
            _torch_generator.set_state(self.torch)
        else:
            _torch_generator.manual_seed(secrets.randbits(64) if self.seed is None else self.seed)


class RandomStreams:
    """One agent's random streams, one for each board.

    Inside `with`, the global generators are the agent's. Afterwards the caller's go on where they
    were. NumPy's is a PCG64 meanwhile, which is ten times as quick to seed or save as its default.
    """

    def __init__(self, has_own_process: bool = False) -> None:
        """With `has_own_process`, the caller's states are neither saved nor put back."""
        self._has_own_process = has_own_process
        #: What NumPy draws from inside `with`.
        self.bits = np.random.PCG64(0)
        self._bits_state: Any = self.bits.state
        #: By board, a seed that has not been used yet, or the states that its stream has reached.
        self._streams: dict[int, int | _States] = {}
        self._board: int | None = None
        self._callers: tuple[_States, np.random.BitGenerator] | None = None

    def __enter__(self) -> Self:
        bits = mtrand.get_bit_generator()
        if not self._has_own_process:
            self._callers = _States.save(), bits
        if bits is not self.bits:
            mtrand.set_bit_generator(self.bits)
        return self

    def __exit__(self, *error: object) -> None:
        if self._callers is not None:
            self._put_aside()
            (states, bits), self._callers = self._callers, None
            mtrand.set_bit_generator(bits)
            # The caller's bits are untouched, but the swap drops a normal deviate that was kept.
            states.restore(with_numpy=states.numpy["has_gauss"])

    def seed(self, board: int, seed: int) -> None:
        """Let this board's stream begin anew when it is next used."""
        self._put_aside()
        self._streams[board] = seed

    def switch_to(self, board: int) -> None:
        """Go on with this board's stream."""
        if board == self._board:
            return
        self._put_aside()
        self._board, stream = board, self._streams.get(board)
        if isinstance(stream, _States):
            stream.restore()
        else:
            self.start(secrets.randbits(64) if stream is None else stream)

    def start(self, seed: int) -> None:
        """Seed all the generators now."""
        global _current_seed
        _current_seed = seed = seed & 0xFFFF_FFFF_FFFF_FFFF
        random.seed(seed)
        self._bits_state["state"]["state"] = seed * _SPREAD & _ALL_BITS
        np.random.set_state(self._bits_state)
        numba_random.seed(seed)
        if _torch_generator is not None:
            _torch_generator.manual_seed(seed)

    def _put_aside(self) -> None:
        if self._board is not None:
            self._streams[self._board] = _States.save()
            self._board = None
