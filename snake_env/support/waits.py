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
    """`reason` is such as "starting workers". A function gives it anew each time, or gives ""."""
    _reasons[key := object()] = reason if callable(reason) else lambda: reason
    try:
        yield
    finally:
        del _reasons[key]


def notice(line: str) -> None:
    """Note one line about a choice that was made for the user. The command prints each once."""
    logging.getLogger("snake_env.notices").info(line)


def reasons() -> list[str]:
    """All that hold now, the latest last. Any thread may ask."""
    noted = [it() for it in list(_reasons.values())]
    return [it for it in (*noted, _import_in_progress()) if it]


def _import_in_progress() -> str:
    """The outermost library whose code the main thread is running in order to import it."""
    frame = sys._current_frames().get(threading.main_thread().ident or 0)
    frames = [it for it, _ in traceback.walk_stack(frame)] if frame else []
    for it in reversed(frames):
        package = str(it.f_globals.get("__name__", "__")).partition(".")[0]
        if it.f_code.co_name == "<module>" and not package.startswith(("_", "snake_")):
            return f"importing {package}"
    return ""
