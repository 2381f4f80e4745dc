"""Prints on stderr the library's notices, and the reason for any wait of over a second."""

import contextlib
import logging
import os
import sys
import threading
import time
from collections.abc import Iterator

from snake_env.support import waits

#: With this environment variable set, no wait is told.
QUIET = "SNAKE_QUIET"
#: In seconds: how long a wait lasts before it is told, and how long its reason must have held.
_PATIENCE, _BRIEF = 1.0, 0.25
_POLL_SECONDS = 0.1


class _NoticePrinter(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._told: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (line := record.getMessage()) not in self._told:
            self._told.add(line)
            print(f"snake: {line}", file=sys.stderr, flush=True)


@contextlib.contextmanager
def telling_notices() -> Iterator[None]:
    """Print each distinct line that `snake_env.support.waits.notice` is given in this block."""
    logger, printer = logging.getLogger("snake_env.notices"), _NoticePrinter()
    logger.setLevel(logging.INFO)
    logger.addHandler(printer)
    try:
        yield
    finally:
        logger.removeHandler(printer)
        logger.setLevel(logging.NOTSET)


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
    """Print each reason for waiting once, and at most one a second, until `is_over` is set."""
    told, held_since = set[str](), dict[str, float]()
    began = last_waited = time.monotonic()
    while not is_over.wait(_POLL_SECONDS):
        now = time.monotonic()
        held_since = {reason: held_since.get(reason, now) for reason in waits.reasons()}
        if held_since:
            last_waited = now
        elif now - last_waited > _PATIENCE:  # the wait is over, and the next starts from nothing
            began = now
        lasting = [reason for reason, since in held_since.items() if now - since > _BRIEF]
        news = [reason for reason in lasting if reason not in told]
        if news and now - began >= _PATIENCE:
            print(f"snake: {news[-1]}...", file=sys.stderr, flush=True)
            told.add(news[-1])
            began = now
