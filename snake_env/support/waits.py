"""Waits and notices. The library only notes them; the `snake` command tells them."""

import contextlib
import logging
import sys
import threading
import traceback
from collections.abc import Callable, Iterator

_reasons: dict[object, Callable[[], str]] = {}


@contextlib.contextmanager
def waiting_for(reason: str | Callable[[], str]) -> Iterator[None]:
    """Note why this block is slow, as in "starting workers".

    A function is asked each time that the reason is read, and returns "" while there is none.
    """
    _reasons[key := object()] = reason if callable(reason) else lambda: reason
    try:
        yield
    finally:
        del _reasons[key]


def notice(line: str) -> None:
    """Note one line about a choice that was made for the user. The command prints each once."""
    logging.getLogger("snake_env.notices").info(line)


def reasons() -> list[str]:
    """The reasons for all waits in progress, the latest last. Any thread may ask."""
    noted = [reason() for reason in list(_reasons.values())]
    return [reason for reason in (*noted, _import_in_progress()) if reason]


def _import_in_progress() -> str:
    """One reason for any library whose code the main thread is running in order to import it."""
    innermost = sys._current_frames().get(threading.main_thread().ident or 0)
    for frame, _ in traceback.walk_stack(innermost) if innermost else ():
        module = str(frame.f_globals.get("__name__", "__"))
        if frame.f_code.co_name == "<module>" and not module.startswith(("_", "snake_")):
            return "loading libraries"
    return ""
