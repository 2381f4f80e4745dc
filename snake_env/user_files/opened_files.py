"""Notes which files are read, and which code reads them, by way of Python's audit events."""

import functools
import os
import sys
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from types import FrameType
from typing import Self

#: The event that `references.py` raises, with the path, when it runs a user's file.
LOAD_EVENT = "snake_env.load"
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC

_watching: list["OpenedFiles"] = []


class OpenedFiles:
    """The files that any thread of this process reads inside its `with` blocks.

    Only absolute paths count, since a relative one belongs to the working folder. What a library
    opens from C raises no event, and is not seen.
    """

    def __init__(self) -> None:
        #: By source file, what was opened while one of its functions was running.
        self._by_source: defaultdict[str, set[str]] = defaultdict(set)

    def __enter__(self) -> Self:
        _install_hook()
        _watching.append(self)
        return self

    def __exit__(self, *error: object) -> None:
        _watching.remove(self)

    def read_by(self, sources: Collection[Path]) -> set[Path]:
        """What the code in these files has read, itself or through a library."""
        resolved = {source.resolve() for source in sources}
        return {
            Path(opened)
            for source, paths in self._by_source.copy().items()
            if Path(os.path.realpath(source)) in resolved
            for opened in paths.copy()
        }

    def note(self, path: str, frame: FrameType | None, is_loaded: bool) -> None:
        """Note that the callers in `frame` read `path`, unless a library did as it was imported."""
        while frame and (is_loaded or not frame.f_code.co_filename.startswith("<frozen importlib")):
            self._by_source[frame.f_code.co_filename].add(path)
            frame = frame.f_back


@functools.cache
def _install_hook() -> None:
    """Add the audit hook, once: Python cannot remove one."""
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple) -> None:
    is_loaded = event == LOAD_EVENT
    if not _watching or not (is_loaded or (event == "open" and not arguments[2] & _WRITING)):
        return
    if not isinstance(arguments[0], int) and Path(path := os.fsdecode(arguments[0])).is_absolute():
        for watch in _watching.copy():
            watch.note(os.path.normpath(path), sys._getframe(), is_loaded)
