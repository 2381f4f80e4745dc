"""Observations and rewards that users write. Stored runs name this module, so it must not move."""

import copy
import dis
import functools
import inspect
import itertools
import pickle
from collections.abc import Callable
from types import FunctionType
from typing import Any, ClassVar, Self

import cloudpickle
from gymnasium import spaces

from snake_env.support.checks import BadType, BadValue
from snake_env.user_files.packing import reference_to
from snake_env.user_files.references import load_reference

_SPACES = (spaces.Box, spaces.Discrete, spaces.MultiBinary, spaces.MultiDiscrete)


class UserFunction:
    """A function of a board. Calling it runs it as plain Python, which helps in finding faults."""

    kind: ClassVar[str]
    #: The names of what it takes after the board.
    arguments: ClassVar[tuple[str, ...]]
    __name__: str

    def __init__(self, function: Callable) -> None:
        plain = getattr(function, "py_func", function)  # from under @numba.njit
        if not isinstance(plain, FunctionType) or inspect.isgeneratorfunction(plain):
            raise BadType(f"the {self.kind} must be a plain function, not {function!r}")
        self.function: FunctionType = plain
        functools.update_wrapper(self, self.function, updated=())
        try:
            inspect.signature(self.function).bind("board", *self.arguments)
        except TypeError:
            raise BadType(f"{self} must take (board, {', '.join(self.arguments)})") from None
        self._given_as: str | None = None

    def __call__(self, board: object, *arguments: object) -> object:
        return self.function(board, *arguments)

    def __repr__(self) -> str:
        return f"the {self.kind} {self.__name__}"

    @property
    def reference(self) -> str:
        """How it can be loaded again, or if it was written in a notebook or a script, its name."""
        return self._given_as or reference_to(self) or f"<{self.__name__}>"

    @classmethod
    def of(cls, given: object) -> Self:
        """From the value of an option: such an object, or a reference to one."""
        loaded = load_reference(given) if isinstance(given, str) else given
        found = loaded if isinstance(loaded, cls) else cls._of_undecorated(loaded)
        if isinstance(given, str):
            found = copy.copy(found)
            found._given_as = given
        return found

    @classmethod
    def _of_undecorated(cls, given: Any) -> Self:
        return cls(given)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict) -> Self:
        return self

    def __reduce__(self) -> tuple:
        """Pickles it by value, so that it reaches a worker process from a notebook too."""
        more = {name: value for name, value in vars(self).items() if name in ("space", "_given_as")}
        return _restore, (type(self), cloudpickle.dumps(self.function), more)


def _restore(kind: type[UserFunction], function: bytes, more: dict[str, object]) -> UserFunction:
    restored = object.__new__(kind)
    UserFunction.__init__(restored, pickle.loads(function))
    vars(restored).update(more)
    return restored


class Reward(UserFunction):
    kind, arguments = "reward", ("events",)


class Observation(UserFunction):
    kind, arguments = "observation", ("out",)

    def __init__(self, function: Callable, space: spaces.Space) -> None:
        super().__init__(function)
        self.space = space
        code = self.function.__code__
        for before, step in itertools.pairwise(dis.get_instructions(code)):
            stored = step.argval
            if isinstance(stored, tuple) and stored:  # one instruction may name two variables
                stored = stored[0]
            is_store = step.opname.startswith("STORE_FAST") and stored == code.co_varnames[1]
            if is_store and not before.argrepr.endswith("="):  # `out += 1` stays in place
                raise BadValue(f"{self} replaces `{stored}`; write `{stored}[:] = ...` to fill it")

    @classmethod
    def _of_undecorated(cls, given: Any) -> Self:
        raise BadType(
            f"obs must be a name, or a function under @snake_env.observation(space), not {given!r}"
        )


def observation(space: spaces.Space) -> Callable[[Callable], Observation]:
    """Makes `function(board, out)` a value for any game's `obs`, compiled into the step.

    `out` is an array of the space's shape and type that starts as zeros. For a `Discrete` space it
    has one entry.
    """
    if not isinstance(space, _SPACES):
        kinds = ", ".join(kind.__name__ for kind in _SPACES)
        raise BadType(f"@observation takes a Gymnasium space ({kinds}), not {space!r}")
    return functools.partial(Observation, space=space)


def reward(function: Callable) -> Reward:
    """Makes `function(board, events)` a value for any game's `rewards`, compiled into the step.

    It sees the board after the step. `events` has the keys of the step's `info` as attributes,
    with `died` and `cause`. The function returns one finite number.
    """
    return Reward(function)
