"""What to say when a user's observation, reward or heuristic goes wrong."""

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
#: A user's function, and its arguments.
Call = tuple[UserFunction, tuple]
_UNSUPPORTED, _LONGEST_REASON = "Numba does not support something in it", 300


def _functions_of(game: Game) -> list[UserFunction]:
    return [user for user in (game.own_reward, game.own_observation) if user is not None]


def compiling(game: Game) -> contextlib.AbstractContextManager[None]:
    return compiling_functions(_functions_of(game))


@contextlib.contextmanager
def compiling_functions(users: list[UserFunction]) -> Iterator[None]:
    """Turns Numba's pages on a user's function into one sentence, with the line."""
    _screen(users, _unsafe)
    try:
        yield
    except (NumbaError, UnsupportedBytecodeError, NotImplementedError) as error:
        if not users:
            raise
        _screen(users, _unexplained)
        report = re.sub(r"\x1b\[\d*m| #[0-9a-f]{8}\b", "", str(error))  # colours, and types' tags
        raise BadValue(_why_not(users, report)) from None


def _screen(
    users: list[UserFunction], objection: Callable[[FunctionType, Instruction], str | None]
) -> None:
    """Refuse the first instruction of the user's code to which there is an objection."""
    for user in users:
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


def _unexplained(function: FunctionType, step: Instruction) -> str | None:
    """Objects to what Numba refuses without a useful reason. This search is slow."""
    if getattr(step.argval, "co_name", None) == "<genexpr>":
        return "put the loop in square brackets, as in min([x for x in numbers])"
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
    if found := re.search(r"(an observation|a reward|a heuristic) must .*", text):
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
    return explained_by(_functions_of(game), error, _calls(game, views, outcome))


def _calls(game: Game, views: Iterable[View], outcome: Outcome | None) -> Iterator[Call]:
    for row, view in enumerate(views):
        for user in _functions_of(game):
            if isinstance(user, Observation):
                yield user, (view, np.zeros(user.space.shape or 1, user.space.dtype))
            elif outcome is not None:
                yield user, (view, events_reader(game)(outcome, row))


def explained_by(users: list[UserFunction], error: Exception, calls: Iterable[Call]) -> Exception:
    """`error` with the line at which the first of these calls fails in the same way."""
    if not users or isinstance(error, BadInput):
        return error
    kind = BadIndex if isinstance(error, IndexError) else type(error)
    for user, arguments in calls:
        try:
            user(*arguments)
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
