"""The time that an agent has for its move, where somebody is waiting for it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import perf_counter

_DEADLINE = ContextVar("deadline", default=math.inf)


def time_left() -> float:
    """The seconds in which this move must be returned. It is infinite unless a server asks."""
    return max(_DEADLINE.get() - perf_counter(), 0.0)


@contextmanager
def due_at(deadline: float) -> Iterator[None]:
    """Make `time_left` count down to this `perf_counter` time, in this block and thread."""
    token = _DEADLINE.set(deadline)
    try:
        yield
    finally:
        _DEADLINE.reset(token)
