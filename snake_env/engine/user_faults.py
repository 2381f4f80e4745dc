"""What to say when a user's observation or reward goes wrong."""

import builtins
import contextlib
import linecache
import re
import traceback
from collections.abc import Callable, Iterable, Iterator
from dis import Instruction
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from gymnasium import spaces

from snake_env.compiler.code_graph import functions_reached, instructions_of
from snake_env.compiler.numba_internals import NumbaError, UnsupportedBytecodeError
from snake_env.engine.game import Game, Outcome
from snake_env.engine.user_code import Observation, UserFunction
from snake_env.engine.user_kernels import events_reader
from snake_env.support.checks import BadIndex, BadInput, BadValue
from snake_env.views.view import View

_REFUSED = {
    "IMPORT_NAME": "put imports at the top of the file",
    "STORE_ATTR": "the board and the events are read-only",
    "STORE_GLOBAL": "a compiled function cannot keep anything between calls",
}
_UNCHECKED = ("flat", "itemset", "ctypes", "as_strided", "_arrays", "_params")
_NOT_THE_USERS = (Path(__file__).resolve().parents[1], Path(numba.__file__).resolve().parent)
_UNSUPPORTED, _LONGEST_REASON = "Numba does not support something in it", 300


def _functions_of(game: Game) -> list[UserFunction]:
    return [user for user in (game.own_reward, game.own_observation) if user is not None]


@contextlib.contextmanager
def compiling(game: Game) -> Iterator[None]:
    """Turns Numba's pages on a user's function into one sentence, with the line."""
    _screen(game, _unsafe)
    try:
        yield
    except (NumbaError, UnsupportedBytecodeError, NotImplementedError) as error:
        if not _functions_of(game):
            raise
        _screen(game, _recursion)
        report = re.sub(r"\x1b\[\d*m| #[0-9a-f]{8}\b", "", str(error))  # colours, and types' tags
        raise BadValue(_why_not(_functions_of(game), report)) from None


def _screen(game: Game, objection: Callable[[FunctionType, Instruction], str | None]) -> None:
    """Refuse the first instruction of the user's code to which there is an objection."""
    for user in _functions_of(game):
        for function in functions_reached(user.function):
            for step in instructions_of(function.__code__):
                if reason := objection(function, step):
                    file, place = function.__code__.co_filename, step.positions
                    line = (place and place.lineno) or 0
                    raise BadValue(_refusal(user, file, line, reason)) from None


def _unsafe(function: FunctionType, step: Instruction) -> str | None:
    """Objects to what Numba would not check, or would refuse without naming the line."""
    scopes = (function.__globals__, vars(builtins))
    if step.opname == "LOAD_GLOBAL" and not any(step.argval in scope for scope in scopes):
        return f"name {step.argval!r} is not defined"
    if step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval in _UNCHECKED:
        return f"`.{step.argval}` cannot be checked in compiled code"
    return _REFUSED.get(step.opname)


def _recursion(function: FunctionType, step: Instruction) -> str | None:
    """Objects to recursion, which Numba refuses without saying why. This search is slow."""
    callee = function.__globals__.get(step.argval) if step.opname == "LOAD_GLOBAL" else None
    if isinstance(callee, FunctionType) and function in functions_reached(callee):
        return "a function cannot call itself; use a loop, with a list of work to do"
    return None


def _refusal(user: object, file: str, line: int, reason: str) -> str:
    place = f"at line {line} of {file}"
    if source := linecache.getline(file, line).strip():
        place += f", `{source}`"
    return f"{user} does not compile, {place}: {reason[:_LONGEST_REASON]}"


def _why_not(users: list[UserFunction], text: str) -> str:
    """One sentence from the text of Numba's error."""
    user = next((user for user in users if f"<function {user.__name__}_" in text), users[0])
    own_place = (user.function.__code__.co_filename, user.function.__code__.co_firstlineno)
    if found := re.search(r"(an observation|a reward) must .*", text):
        return f"{next(user for user in users if found[1].endswith(user.kind))}: {found[0]}"
    # Numba nests one report in another, each further indented. The innermost comes first.
    for place in re.finditer(r'^( *)File "(.+)", line (\d+):$', text, re.MULTILINE):
        indent, file, line = place.groups()
        if not any(map(Path(file).resolve().is_relative_to, _NOT_THE_USERS)):
            report = rf"Failed in .*\n{indent}(\S.*)\n(?:\s*>>> (.*))?"
            reason, call = [(_UNSUPPORTED, ""), *re.findall(report, text[: place.start()])][-1]
            file = file if file.startswith("<") else str(Path(file).resolve())
            return _refusal(user, file, int(line), f"Numba cannot do {call}" if call else reason)
    return _refusal(
        user, *own_place, [_UNSUPPORTED, *re.findall(r"Failed in .*\n *(.+)", text)][-1]
    )


def explained(
    game: Game, error: Exception, views: Iterable[View], outcome: Outcome | None
) -> Exception:
    """`error` with the user's line, found by running their functions again as plain Python."""
    users = _functions_of(game)
    if not users or isinstance(error, BadInput):
        return error
    kind = BadIndex if isinstance(error, IndexError) else type(error)
    for row, view in enumerate(views):
        for user in users:
            if isinstance(user, Observation):
                argument = np.zeros(user.space.shape or 1, user.space.dtype)
            elif outcome is not None:
                argument = events_reader(game)(outcome, row)
            else:
                continue
            try:
                user(view, argument)
            except type(error) as again:
                own, *inner = traceback.extract_tb(again.__traceback__)[2:]
                place = [own, *(frame for frame in inner if frame.filename == own.filename)][-1]
                return kind(f"{user}, at line {place.lineno} of {place.filename}: {again}")
            except Exception:  # Python and Numba differ here, and this is not the fault sought
                continue
    return kind(f"{' or '.join(map(repr, users))}: {error}")


def check_in_space(game: Game, observations: np.ndarray) -> None:
    """Refuse observations that the user's function has put outside its space."""
    user = game.own_observation
    if user is None:
        return
    space: Any = user.space
    low: np.ndarray | int
    high: np.ndarray | int
    if isinstance(space, spaces.Box):
        low, high = space.low, space.high
    elif isinstance(space, spaces.MultiBinary):
        low, high = 0, 1
    else:
        low, high = space.start, space.start + getattr(space, "nvec", getattr(space, "n", 0)) - 1
    if len(outside := np.argwhere(~((low <= observations) & (observations <= high)))):
        row, *entry = outside[0].tolist()
        value = observations[row, *entry]
        raise BadValue(f"{user} wrote {value} in out{entry or [0]}, outside its space, {space}")
