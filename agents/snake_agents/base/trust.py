"""Whether code that came with a saved file may run."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from snake_env.engine import checks

_TRUSTING = ContextVar("trusting", default=False)


@contextmanager
def trusting(trust: bool = True) -> Iterator[None]:
    """Inside this block, runs and models may run the code that they hold or name.

    `trusting(False)` changes nothing, so a function can pass its own `trust` argument on.
    """
    token = _TRUSTING.set(checks.flag("trust", trust) or _TRUSTING.get())
    try:
        yield
    finally:
        _TRUSTING.reset(token)


def is_trusting() -> bool:
    return _TRUSTING.get()
