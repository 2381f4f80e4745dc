"""What to tell a user who interrupts work that can be continued."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

_pending: list[str] = []


@contextmanager
def advising_on_ctrl_c(advice: str) -> Iterator[None]:
    """Print `advice` if Ctrl-C ends the block."""
    _pending.append(advice)
    try:
        yield
    except KeyboardInterrupt:
        print(advice, file=sys.stderr)
        raise
    finally:
        _pending.remove(advice)


def pending_advice() -> list[str]:
    """The advice of every open block, for a process that must exit without leaving them."""
    return list(_pending)
