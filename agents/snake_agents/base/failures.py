"""The ways in which a hand-written agent can lose an episode without dying."""

import os
import traceback
from pathlib import Path
from typing import NamedTuple

import snake_env
from snake_env.engine.checks import BadType, BadValue

ERROR, ILLEGAL, TIMEOUT = CAUSES = ("error", "illegal", "timeout")
_PACKAGES = (Path(__file__).parents[1], Path(snake_env.__file__).parent)
_OUR_FILES = ("<frozen ", *(f"{it}{os.sep}" for it in _PACKAGES))
_MOST_LETTERS = 4000


class IllegalMove(BadValue, BadType):
    pass


class OpponentFailed(BadValue):
    """Scores against an opponent that has stopped playing would mean nothing."""


class TooSlow(BaseException):
    """No `except Exception` takes it for a mistake in the agent's code."""


class Failure(NamedTuple):
    cause: str
    message: str
    traceback: str = ""
    #: The moves made before it; None if the agent did not load.
    step: int | None = None
    episode: int | None = None

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        if isinstance(error, IllegalMove | TooSlow):
            return cls(TIMEOUT if isinstance(error, TooSlow) else ILLEGAL, _cut(str(error), 500))
        trace = traceback.TracebackException.from_exception(error)
        while trace.stack and is_ours(trace.stack[0].filename):
            del trace.stack[0]
        if isinstance(error, BadValue | BadType) and not trace.stack:
            return cls(ERROR, _cut(str(error), 500))
        message = next(it for it in trace.format_exception_only() if not it.startswith(" "))
        text = "".join(trace.format(chain=False)).rstrip()
        return cls(ERROR, _cut(message.strip(), 500), _cut(text, _MOST_LETTERS))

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


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]} [...] {text[-most // 2 :]}"
