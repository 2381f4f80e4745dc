"""The ways in which a hand-written agent can lose an episode without dying."""

import os
import traceback
from pathlib import Path
from typing import NamedTuple

import snake_env
from snake_env.support.checks import BadType, BadValue, shortened
from snake_env.user_files import references
from snake_env.views.view import View, fields_of

ERROR, ILLEGAL, TIMEOUT = CAUSES = ("error", "illegal", "timeout")
_PACKAGES = (Path(__file__).parents[1], Path(snake_env.__file__).parent)
_OUR_FILES = ("<frozen ", *(f"{folder}{os.sep}" for folder in _PACKAGES))


class IllegalMove(BadValue, BadType):
    """An agent returned something that is no move of the game."""


class OpponentFailed(BadValue):
    """Scores against an opponent that has stopped playing would mean nothing."""


class TooSlow(BaseException):
    """No `except Exception` takes it for a mistake in the agent's code."""


class Failure(NamedTuple):
    """Why a guarded agent lost an episode, and where."""

    #: One of `CAUSES`.
    cause: str
    message: str
    traceback: str = ""
    #: The moves made before it; None if the agent did not load.
    step: int | None = None
    episode: int | None = None

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        if isinstance(error, IllegalMove | TooSlow):
            return cls(TIMEOUT if isinstance(error, TooSlow) else ILLEGAL, str(error))
        trace = traceback.TracebackException.from_exception(error)
        while trace.stack and is_ours(trace.stack[0].filename):
            del trace.stack[0]
        trace.stack[:] = [frame for frame in trace.stack if frame.filename != references.__file__]
        if isinstance(error, BadValue | BadType) and not trace.stack:
            return cls(ERROR, str(error))
        message = next(line for line in trace.format_exception_only() if not line.startswith(" "))
        message, text = message.strip(), "".join(trace.format(chain=False)).rstrip()
        text = "" if text == message else text
        return cls(ERROR, shortened(message + _advice(error, trace.stack)), shortened(text))

    @property
    def where(self) -> str:
        if self.step is None:
            return "while loading"
        episode = "" if self.episode is None else f"in episode {self.episode}, "
        return f"{episode}at step {self.step}"

    def __str__(self) -> str:
        return f"{self.cause} {self.where}: {self.message}"


class Failed(Exception):
    """Carries a failure out of a guard."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


def is_ours(filename: str) -> bool:
    return filename.startswith(_OUR_FILES)


def _advice(error: BaseException, stack: traceback.StackSummary) -> str:
    """For the usual mistakes whose cure Python's own message does not give."""
    if isinstance(error, AttributeError) and isinstance(error.obj, View):
        fields = (name for name in fields_of(type(error.obj)) if not name.startswith("_"))
        return f". The board has {', '.join(fields)}"
    if isinstance(error, FileNotFoundError) and isinstance(name := error.filename, str):
        if stack and Path(stack[0].filename).parent.joinpath(name).is_file():
            return f". It lies beside the agent, so open Path(__file__).parent / {name!r}"
    elif isinstance(error, SyntaxError | ValueError) and "null bytes" in str(error):
        return ". Save the file as UTF-8"
    return ""
