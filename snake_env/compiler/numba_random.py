"""The two generators that `random` and `numpy.random` draw from inside Numba-compiled code.

Numba keeps a pair for each thread, and has no public way to save or restore it.
"""

import ctypes
import importlib

_helperlib = importlib.import_module("numba._helperlib")

#: Of Numba's `rnd_state_t`: a position, 624 words, and a normal deviate that is kept for later.
_STATE_BYTES = 2512


def _addresses() -> tuple[int, int]:
    return _helperlib.rnd_get_py_state_ptr(), _helperlib.rnd_get_np_state_ptr()


def seed(number: int) -> None:
    """Seed this thread's generators from the low 32 bits of `number`."""
    of_python, of_numpy = _addresses()
    _helperlib.rnd_seed(of_python, ~number & 0xFFFFFFFF)
    _helperlib.rnd_seed(of_numpy, number & 0xFFFFFFFF)


def get_state() -> list[bytes]:
    return [ctypes.string_at(address, _STATE_BYTES) for address in _addresses()]


def set_state(states: list[bytes]) -> None:
    """Put back what `get_state` returned."""
    for address, state in zip(_addresses(), states, strict=True):
        ctypes.memmove(address, state, _STATE_BYTES)
