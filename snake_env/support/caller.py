"""Advice in the words of whoever called: the `snake` command, or a Python program."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# An environment variable, since the command's workers and guards write messages too.
_IN_COMMAND = "SNAKE_IN_COMMAND"


@contextmanager
def running_command() -> Iterator[None]:
    os.environ[_IN_COMMAND] = "1"
    try:
        yield
    finally:
        os.environ.pop(_IN_COMMAND, None)


def phrased(*, command: str, python: str) -> str:
    """The wording that the caller can use, such as "--trust" or "trust=True"."""
    return command if _IN_COMMAND in os.environ else python


def quoted(word: str) -> str:
    """`word` as one argument in the user's shell."""
    if sys.platform != "win32":
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w.:/-]+", word) else f'"{word}"'  # cmd has no single quotes
