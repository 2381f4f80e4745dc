"""Users' functions in the form that the loops call."""

import collections
import functools
import math
from collections.abc import Callable
from types import FunctionType

import numpy as np
from numba import types
from numba.extending import intrinsic

from snake_env.compiler.intrinsics import pick
from snake_env.compiler.jit import checked, inlined
from snake_env.compiler.numba_internals import TypingContext, TypingError
from snake_env.engine.game import Game, Outcome
from snake_env.engine.user_code import UserFunction
from snake_env.support.checks import BadValue
from snake_env.views.compiled_view import suited_to, viewer_for
from snake_env.views.label import label


def observer_of(game: Game) -> Callable:
    """`game.logic.observe`, or the user's observation in the same form."""
    if game.own_observation is None:
        return game.logic.observe
    function, view_of = checked_copy(game.own_observation), viewer_for(game.view_type, game.causes)
    is_one_number = game.observation_space.shape == ()

    @inlined
    def observe(params: tuple, board: tuple, scratch: np.ndarray, out: np.ndarray, i: int) -> None:
        row = out[i:][:1] if is_one_number else out[i]
        row.fill(0)
        _returns_nothing(function(suited_to(function, view_of(params, board), row), row))

    return observe


def rewarder_of(game: Game) -> Callable:
    """`(params, board, outcome, i)` sets `outcome.rewards[i]` by the user's reward, if any."""
    if game.own_reward is None:
        return lambda params, board, outcome, i: None
    function, view_of = checked_copy(game.own_reward), viewer_for(game.view_type, game.causes)
    events_of, as_number = events_reader(game), number_check(game.own_reward.kind)
    complaint = f"{game.own_reward} gave NaN or infinity; a reward must be a finite number"

    @inlined
    def set_reward(params: tuple, board: tuple, outcome: Outcome, i: int) -> None:
        events = events_of(outcome, i)
        reward = as_number(function(suited_to(function, view_of(params, board), events), events))
        if not math.isfinite(reward):
            raise BadValue(complaint)
        outcome.rewards[i] = reward

    return set_reward


@functools.cache
def _events_type(keys: tuple[str, ...]) -> type:
    return collections.namedtuple("events", [*keys, "died", "cause"])


def events_reader(game: Game) -> Callable:
    """A function from `(outcome, i)` to the `events` that a user's reward gets."""
    events, causes, time = _events_type(game.info_type._fields), game.causes, game.logic.time_cause

    def events_of(outcome: Outcome, i: int) -> tuple:
        info, cause = pick(outcome.info, i), outcome.causes[i]
        died = (cause != 0) & (cause != time) & (not info.is_success)
        return events(*(info[:] + (died, label(causes[cause]))))  # noqa: RUF005

    return events_of


def checked_copy(user: UserFunction) -> Callable:
    """A copy of the user's function that compiles with Python's checks."""
    own = user.function
    twin = FunctionType(own.__code__, own.__globals__, None, own.__defaults__, own.__closure__)
    twin.__qualname__ = f"user.{own.__name__}"
    return checked(twin)


@intrinsic
def _returns_nothing(typing: TypingContext, result: types.Type) -> tuple | None:
    if result != types.none:
        raise TypingError("an observation must write into `out`, and return nothing")
    return types.none(result), lambda context, *_: context.get_dummy_value()


@functools.cache
def number_check(kind: str) -> Callable:
    """For kernels: makes a float of what a user's function of this kind returns, or refuses it."""

    @intrinsic
    def as_number(typing: TypingContext, result: types.Type) -> tuple | None:
        if not isinstance(result, types.Integer | types.Float | types.Boolean):
            raise TypingError(f"a {kind} must return one number on every path")
        return types.float64(types.float64), lambda _, __, ___, args: args[0]

    return as_number
