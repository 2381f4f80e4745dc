"""How everything is compiled.

A kernel is a plain Python function, compiled with all that it calls. It runs without reference
counting, which makes it several times faster but unable to allocate: scratch arrays are passed in.
It checks no index.
"""

import contextlib
import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import numba
import numpy as np

from snake_env.compiler import cache, numba_internals
from snake_env.compiler.code_graph import CodeGraph, Function, Options, digest_of_source
from snake_env.compiler.numba_internals import COMPILER_LOCK, REFERENCE_COUNTING, Build
from snake_env.support.waits import waiting_for

Value = TypeVar("Value")

_FAST = {REFERENCE_COUNTING: False, "error_model": "numpy", "no_cfunc_wrapper": True}
_AS_PYTHON = {REFERENCE_COUNTING: True, "error_model": "python", "boundscheck": True}

_overrides: ContextVar[Options] = ContextVar("overrides")
_subject: ContextVar[str] = ContextVar("subject")
_builds: dict[str, Build] = {}
#: An edit to one of these may compile the same functions in another way.
_COMPILER_SOURCE = digest_of_source(
    "compiler/numba_internals", "compiler/quick_pipeline", "compiler/stock_pipeline"
)


def _marking(options: Options, overrides: Options) -> Callable[[Function], Function]:
    def mark(function: Function) -> Function:
        vars(function)["jit_options"] = ({**_FAST, **options}, overrides)
        return function

    return mark


def compiled_with(**options: object) -> Callable[[Function], Function]:
    """`compiled`, with more of Numba's options. Flags for `fastmath` go in a tuple."""
    return _marking(options, {})


def compiled(function: Function) -> Function:
    """Marks a large function that compiled code calls, so that one copy serves all its callers."""
    return compiled_with(forceinline=False)(function)


def inlined(function: Function) -> Function:
    """Marks a small function that compiled code calls. It is copied into each caller.

    That spares the call, but a large function that is called in several places compiles slowly.
    """
    return compiled_with(forceinline=True)(function)


def allocating(function: Function) -> Function:
    """`inlined`, for a function that makes arrays or lists."""
    return compiled_with(forceinline=True, **{REFERENCE_COUNTING: True})(function)


def checked(function: Function) -> Function:
    """`function` and all that it calls can allocate, and raise where plain Python would."""
    return _marking({"forceinline": True}, _AS_PYTHON)(function)


@contextlib.contextmanager
def _holding(variable: ContextVar[Value], value: Value) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def bounds_checked() -> AbstractContextManager[None]:
    """The kernels that are made in this block check every index."""
    return _holding(_overrides, {"boundscheck": True})


def compiling(subject: str) -> AbstractContextManager[None]:
    """Whoever waits for the kernels of this block is told that they are for `subject`."""
    return _holding(_subject, subject)


def kernel(function: Function, *example_args: object) -> Function:
    """Compile `function`, or load it from disk, for arguments of just these types.

    The result skips Numba's type dispatch, which would take longer than a step of a game. It
    refuses an array that is not in C order; the caller must see to the types.
    """
    signature = tuple(map(numba.typeof, example_args))
    return cast(Function, _build(function, signature, _overrides.get({})).entry_point)


def _build(function: Callable, signature: tuple, overrides: Options) -> Build:
    graph = CodeGraph(_FAST, overrides)
    parts = (graph.describe((function, *signature)), numba.config.BOUNDSCHECK, _toolchain())
    key = f"{function.__name__}-{hashlib.sha256(repr(parts).encode()).hexdigest()[:24]}"
    if key in _builds or _load(key):
        return _builds[key]
    reason = f"compiling {_subject.get(function.__name__)}"
    if graph.is_hashable:
        reason += " (kept for next time)"
    with waiting_for(reason), COMPILER_LOCK, cache.claimed(key):
        if key not in _builds and not _load(key):  # another thread or process may have made it
            root, options = graph.root(function)
            _builds[key] = Build.of(root, signature, nogil=True, **options)
            if graph.is_hashable and (content := _builds[key].to_bytes()):
                cache.save(key, content)
    return _builds[key]


def _load(key: str) -> bool:
    if stored := cache.load(key):
        _builds[key] = Build.from_bytes(stored)
    return bool(stored)


def _toolchain() -> tuple:
    versions = (sys.version, numba.__version__, np.__version__)
    return *versions, numba_internals.target_description(), _COMPILER_SOURCE


class Kernels(dict[str, Callable]):
    """Kernels by name, each made on first use. A copy shares them, and a pickle leaves them out."""

    def of(self, make: Callable[..., Callable], game: Any, *example_args: object) -> Callable:
        """The kernel of the function `make(game)`."""
        if (found := self.get(make.__name__)) is None:
            with compiling(f"the {game.name} game"):
                found = self[make.__name__] = kernel(make(game), *example_args)
        return found

    def __reduce__(self) -> tuple:
        return Kernels, ()

    def __deepcopy__(self, memo: dict) -> "Kernels":
        return self
