"""Whether code that came with a saved file may run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import platformdirs

from snake_agents.support.files import digest_of
from snake_agents.support.temporary import temporary_folder
from snake_env.support import checks
from snake_env.support.caller import phrased

_TRUSTING = ContextVar("trusting", default=False)
#: The second is what platformdirs raises for a user who has no home folder.
_NO_STATE_FOLDER = (OSError, RuntimeError)
_unwritten_notes: set[str] = set()


class NeedsTrust(checks.BadValue):
    """A file was refused because opening it would run its code."""


def refusal(reason: str) -> NeedsTrust:
    option = phrased(command="--trust", python="trust=True, or use `with snake_agents.trusting():`")
    return NeedsTrust(
        f"{reason}. That could run any code or call any address; if you trust its author, "
        f"give {option}"
    )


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


def file_digest(path: Path) -> str:
    return digest_of({"": path.read_bytes()})


def note_as_own(digest: str) -> None:
    """Record that this user made the content with this digest.

    With no state folder to write in, only this process will know.
    """
    try:
        _note(digest).parent.mkdir(parents=True, exist_ok=True)
        _note(digest).touch()
    except _NO_STATE_FOLDER:
        _unwritten_notes.add(digest)


def is_own(digest: str) -> bool:
    with suppress(*_NO_STATE_FOLDER):
        if _note(digest).is_file():
            return True
    return digest in _unwritten_notes


def _note(digest: str) -> Path:
    # An empty file for each, so that trainers that run at once need no lock.
    return _state_folder() / "own" / digest


def unpacking_folder() -> Path:
    """Where the files that an exported policy holds are written, so that they can be opened."""
    with suppress(*_NO_STATE_FOLDER):
        (folder := _state_folder() / "code").mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return temporary_folder()


def _state_folder() -> Path:
    return platformdirs.user_state_path("snake-gymnasium", appauthor=False).expanduser()
