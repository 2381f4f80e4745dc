"""Users' functions in the form that the loops call, and what to say when one goes wrong."""

import collections
import contextlib
import functools
import linecache
import math
import os
import re
import traceback
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType
from typing import Any

import numpy as np
from gymnasium import spaces
from numba import types
from numba.extending import intrinsic

from snake_env.engine.checks import BadIndex, BadInput, BadValue
from snake_env.engine.compiled_view import suited_to, viewer_for
from snake_env.engine.game import Game, Outcome
from snake_env.engine.intrinsics import pick
from snake_env.engine.jit import allocating, checked
from snake_env.engine.numba_internals import NumbaError, TypingError, UnsupportedBytecodeError
from snake_env.engine.user_code import Observation, UserFunction
from snake_env.engine.view import View

_OURS_OR_NUMBAS = re.compile(r"[/\\](snake_env|numba)[/\\]")


def observer_of(game: Game) -> Callable:
    """`game.logic.observe`, or the user's observation in the same form."""
    if game.own_observation is None:
        return game.logic.observe
    function, view_of = _checked(game.own_observation), viewer_for(game.view_type, game.causes)
    row_of = _one_entry if game.observation_space.shape == () else _whole_row

    @allocating
    def observe(params: Any, board: Any, scratch: np.ndarray, out: np.ndarray, i: int) -> None:
        row = row_of(out, i)
        row[:] = 0
        _returns_nothing(function(suited_to(function, view_of(params, board), row), row))

    return observe


def _one_entry(out: np.ndarray, i: int) -> np.ndarray:
    return out[i:][:1]


def _whole_row(out: np.ndarray, i: int) -> np.ndarray:
    return out[i]


def payer_of(game: Game) -> Callable:
    """`(params, board, outcome, i)` sets `outcome.rewards[i]` by the user's reward, if any."""
    if game.own_reward is None:
        return lambda params, board, outcome, i: None
    function, view_of = _checked(game.own_reward), viewer_for(game.view_type, game.causes)
    events_of = _events_reader(game)
    complaint = f"{game.own_reward} gave NaN or infinity; a reward must be a finite number"

    @allocating
    def pay(params: Any, board: Any, outcome: Outcome, i: int) -> None:
        events = events_of(outcome, i)
        reward = _as_number(function(suited_to(function, view_of(params, board), events), events))
        if not math.isfinite(reward):
            raise BadValue(complaint)
        outcome.rewards[i] = reward

    return pay


@functools.cache
def _events_type(keys: tuple[str, ...]) -> Any:
    return collections.namedtuple("events", [*keys, "died", "cause"])  # type: ignore[misc]


def _events_reader(game: Game) -> Callable:
    events, causes, time = _events_type(game.info_type._fields), game.causes, game.logic.time_cause

    def events_of(outcome: Outcome, i: int) -> Any:
        info, cause = pick(outcome.info, i), outcome.causes[i]
        died = (cause != 0) & (cause != time) & (not info.is_success)
        return events(*(info[:] + (died, causes[cause] or None)))  # noqa: RUF005

    return events_of


def _checked(user: UserFunction) -> Callable:
    """A marked copy, which leaves the user's own function as it is."""
    it = user.function
    twin = FunctionType(it.__code__, it.__globals__, None, it.__defaults__, it.__closure__)
    twin.__qualname__ = f"user.{it.__name__}"
    return checked(twin)


@intrinsic
def _returns_nothing(typing: Any, result: Any) -> Any:
    if result != types.none:
        raise TypingError("an observation must write into `out`, and return nothing")
    return types.none(result), lambda context, *_: context.get_dummy_value()


@intrinsic
def _as_number(typing: Any, result: Any) -> Any:
    if not isinstance(result, types.Integer | types.Float | types.Boolean):
        raise TypingError("a reward must return one number on every path")
    return types.float64(types.float64), lambda _, __, ___, args: args[0]


def _functions_of(game: Game) -> list[UserFunction]:
    return [it for it in (game.own_reward, game.own_observation) if it is not None]


@contextlib.contextmanager
def compiling(game: Game) -> Iterator[None]:
    """Turns Numba's pages on a user's function into one sentence, with the line."""
    try:
        yield
    except (NumbaError, UnsupportedBytecodeError, NotImplementedError) as error:
        if not _functions_of(game):
            raise
        raise BadValue(_why_not(game, re.sub(r"\x1b\[\d*m", "", str(error)))) from None


def _why_not(game: Game, text: str) -> str:
    users = _functions_of(game)
    if found := re.search(r"(an observation|a reward) must .*", text):
        (user,) = (it for it in users if found[1].endswith(it.kind))
        return f"{user} does not compile: {found[0]}"
    # Numba nests one report in another, each further indented. The innermost comes first.
    places = re.finditer(r'^( *)File "(.+)", line (\d+):$', text, re.MULTILINE)
    own = [it for it in places if not _OURS_OR_NUMBAS.search(os.path.abspath(it[2]))]  # noqa: PTH100
    names = " or ".join(
        repr(it) for it in users if f"def {it.__name__}(" in text or f" {it.__name__}_" in text
    )
    if not own:
        return f"{names or users[0]} does not compile: {text.strip().splitlines()[-1].strip()}"
    indent, file, line = own[0].groups()
    reports = re.findall(rf"Failed in .*\n{indent}(\S.*)\n(?:\s*>>> (.*))?", text[: own[0].start()])
    reason, call = reports[-1] if reports else ("Numba does not support this", "")
    reason = f"Numba cannot do {call}" if call else reason
    source = linecache.getline(file, int(line)).strip()
    place = f"at line {line} of {file}, `{source}`"
    return f"{names or users[0]} does not compile, {place}: {reason[:300]}"


def explained(
    game: Game, error: Exception, views: Iterable[View], outcome: Outcome | None
) -> Exception:
    """Compiled code tells no place, so this runs the user's functions again as plain Python."""
    users = _functions_of(game)
    if not users or isinstance(error, BadInput):
        return error
    kind = BadIndex if isinstance(error, IndexError) else type(error)
    for row, view in enumerate(views):
        for user in users:
            if isinstance(user, Observation):
                argument = np.zeros(user.space.shape or 1, user.space.dtype)
            elif outcome is not None:
                argument = _events_reader(game)(outcome, row)
            else:
                continue
            try:
                user(view, argument)
            except type(error) as again:
                own, *inner = traceback.extract_tb(again.__traceback__)[2:]
                place = [own, *(it for it in inner if it.filename == own.filename)][-1]
                return kind(f"{user}, at line {place.lineno} of {place.filename}: {again}")
            except Exception:  # Python and Numba differ here, and this is not the fault sought
                continue
    return kind(f"{' or '.join(map(repr, users))}: {error}")


def check_in_space(game: Game, observations: np.ndarray) -> None:
    user = game.own_observation
    if user is None:
        return
    space: Any = user.space
    if isinstance(space, spaces.Box):
        low, high = space.low, space.high
    elif isinstance(space, spaces.MultiBinary):
        low, high = 0, 1
    else:
        low, high = space.start, space.start + getattr(space, "nvec", getattr(space, "n", 0)) - 1
    for row, *entry in np.argwhere(~((low <= observations) & (observations <= high)))[:1].tolist():
        value = observations[row, *entry]
        raise BadValue(f"{user} wrote {value} in out{entry or [0]}, outside its space, {space}")
