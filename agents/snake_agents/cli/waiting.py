"""Tells on stderr what a command is waiting for, once that has taken a second."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator

#: With this environment variable set, nothing is told.
QUIET = "SNAKE_QUIET"
_PATIENCE, _SECONDS_A_LOOK = 1.0, 0.1


@contextlib.contextmanager
def telling_waits() -> Iterator[None]:
    if os.environ.get(QUIET):
        yield
        return
    is_over = threading.Event()
    teller = threading.Thread(target=_tell, args=(is_over,), daemon=True)
    teller.start()
    try:
        yield
    finally:
        is_over.set()
        teller.join()


def _tell(is_over: threading.Event) -> None:
    """Each reason is told once, and at most one a second."""
    told, began = set[str](), time.monotonic()
    last_waited = began
    while not is_over.wait(_SECONDS_A_LOOK):
        now, reasons = time.monotonic(), _reasons()
        if reasons:
            last_waited = now
        elif now - last_waited > _PATIENCE:  # the wait is over, and the next starts from nothing
            began = now
        if now - began >= _PATIENCE and (news := [it for it in reasons if it not in told]):
            print(f"snake: {news[-1]}...", file=sys.stderr, flush=True)
            told.add(news[-1])
            began = now


def _reasons() -> list[str]:
    """It imports nothing, which from this thread could deadlock with the command's imports."""
    waits = sys.modules.get("snake_env.engine.waits")
    return waits.reasons() if waits and hasattr(waits, "reasons") else ["importing its libraries"]
