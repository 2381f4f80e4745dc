"""Ctrl-C in long work: saving it first, and telling the user how to go on."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_pending: list[str] = []


@contextmanager
def noting_ctrl_c() -> Iterator[list[int]]:
    """The first Ctrl-C is only noted, in the list that it yields. A second interrupts as usual."""
    presses: list[int] = []
    if threading.current_thread() is not threading.main_thread():
        yield presses
        return

    def note(number: int, frame: object) -> None:
        presses.append(number)
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, note)
    try:
        yield presses
    finally:
        signal.signal(signal.SIGINT, usual)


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
