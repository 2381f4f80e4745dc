"""Lets work that would be lost be saved before Ctrl-C takes effect."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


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
