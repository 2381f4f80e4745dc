"""The rule for which of a student's files is the agent. Nothing is run to find out."""

import re
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from snake_env.support.checks import BadValue

USUAL_NAMES = ("agent.py", "agent.ipynb")
# Patterns and no parser, so that a file with a mistake in it still counts.
_ACT = re.compile(rb"^(\xef\xbb\xbf)?([ \t]*def +act *\(|act *=)", re.MULTILINE)
_PREDICT = re.compile(rb"^[ \t]*def +predict *\(", re.MULTILINE)
_MOST_LISTED = 6


def defines_act(code: bytes) -> bool:
    return bool(_ACT.search(code))


def defines_an_agent(code: bytes) -> bool:
    return defines_act(code) or bool(_PREDICT.search(code))


def agent_among(code: Mapping[str, bytes], models: Collection[str]) -> str | None:
    """The path of the agent, or None if there is none. Raises `BadValue` if several could be it.

    `code` has the text of each file of code by its path, and `models` the paths of runs and saved
    models. The candidates are the first of these that there are any of: files that define `act`,
    files that define `predict`, models, and any files of code.
    """
    folders = tuple(f"{model}/" for model in models)
    own = [path for path in code if not path.startswith(folders)]
    candidates = (
        [path for path in own if defines_act(code[path])]
        or [path for path in own if _PREDICT.search(code[path])]
        or [model for model in models if not model.startswith(folders)]
    )
    if len(choices := candidates or own) == 1:
        return choices[0]
    if usual := _usually_named(choices):
        return usual
    if candidates:
        raise BadValue(
            f"it has several agents ({listed(candidates)}); keep one, or name it agent.py"
        )
    return None


def _usually_named(paths: Collection[str]) -> str | None:
    """The agent.py that lies above all others of that name, or else such an agent.ipynb."""
    for name in USUAL_NAMES:
        if named := [path for path in map(PurePosixPath, paths) if path.name.lower() == name]:
            top = min(named, key=lambda path: len(path.parts))
            return str(top) if all(path.is_relative_to(top.parent) for path in named) else None
    return None


def listed(names: Collection[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(list(names)[:_MOST_LISTED]) + more
