"""How everything is compiled.

A kernel is plain Python, with all the functions that it calls. It runs without reference counting,
which makes it several times faster but unable to allocate: scratch arrays are passed in. It checks
no index.
"""

import contextlib
import hashlib
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

import numba
import numpy as np

from snake_env.engine import cache, numba_internals
from snake_env.engine.code_graph import CodeGraph, Function, Options
from snake_env.engine.numba_internals import REFERENCE_COUNTING, Build

_FAST = {REFERENCE_COUNTING: False, "error_model": "numpy", "no_cfunc_wrapper": True}
_AS_PYTHON = {REFERENCE_COUNTING: True, "error_model": "python", "boundscheck": True}

_overrides: ContextVar[Options] = ContextVar("overrides")
_builds: dict[str, Build] = {}
#: Raise it when the same functions come to be compiled in another way.
_RECIPE = 2


def _marking(options: Options, overrides: Options) -> Callable[[Function], Function]:
    def mark(function: Function) -> Function:
        vars(function)["jit_options"] = ({**_FAST, **options}, overrides)
        return function

    return mark


def compiled_with(**options: object) -> Callable[[Function], Function]:
    """`compiled`, with more of Numba's options. Flags for `fastmath` go in a tuple."""
    return _marking(options, {})


def compiled(function: Function) -> Function:
    """For large functions, which would be slow to compile inline."""
    return compiled_with(forceinline=False)(function)


def inlined(function: Function) -> Function:
    """Kernels call `function` at no cost for the call."""
    return compiled_with(forceinline=True)(function)


def allocating(function: Function) -> Function:
    """`inlined`, for a function that makes arrays or lists."""
    return compiled_with(forceinline=True, **{REFERENCE_COUNTING: True})(function)


def checked(function: Function) -> Function:
    """`function` and all that it calls can allocate, and raise where plain Python would."""
    return _marking({"forceinline": True}, _AS_PYTHON)(function)


@contextlib.contextmanager
def bounds_checked() -> Iterator[None]:
    """The kernels that are made in this block check every index."""
    token = _overrides.set({"boundscheck": True})
    try:
        yield
    finally:
        _overrides.reset(token)


def kernel(function: Function, *example_args: object) -> Function:
    """Compile `function`, or load it from disk, for arguments of just these types.

    The result skips Numba's type dispatch, which would take longer than a step of a game. It
    refuses an array that is not in C order; the caller must see to the types.
    """
    signature, overrides = tuple(map(numba.typeof, example_args)), _overrides.get({})
    graph = CodeGraph(_FAST, overrides)
    parts = (graph.describe((function, *signature)), numba.config.BOUNDSCHECK, _toolchain())
    key = f"{function.__name__}-{hashlib.sha256(repr(parts).encode()).hexdigest()[:24]}"
    if key not in _builds:
        if stored := cache.load(key):
            _builds[key] = Build.from_bytes(stored)
        else:
            root, options = graph.root(function)
            _builds[key] = Build.of(root, signature, nogil=True, **options)
            if content := _builds[key].to_bytes():
                cache.save(key, content)
    entry_point: Any = _builds[key].entry_point
    return entry_point


def _toolchain() -> tuple:
    versions = (sys.version, numba.__version__, np.__version__)
    return *versions, numba_internals.target_description(), _RECIPE


class Kernels(dict[str, Callable]):
    """Kernels by name, each made on first use. A copy shares them, and a pickle leaves them out."""

    def of(self, make: Callable[..., Callable], owner: object, *example_args: object) -> Callable:
        """The kernel of the function `make(owner)`."""
        if (found := self.get(make.__name__)) is None:
            found = self[make.__name__] = kernel(make(owner), *example_args)
        return found

    def __reduce__(self) -> tuple:
        return Kernels, ()

    def __deepcopy__(self, memo: dict) -> "Kernels":
        return self
