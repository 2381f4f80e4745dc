"""Kernels whose annotations give their types, so that they can be compiled before any call."""

import functools
import inspect
import threading
from collections.abc import Callable
from typing import Annotated, Generic, ParamSpec, TypeVar, get_args, get_origin

import numpy as np

from snake_env.compiler.jit import kernel

Floats = Annotated[np.ndarray, np.empty(0, np.float32)]
Matrix = Annotated[np.ndarray, np.empty((0, 0), np.float32)]
Indices = Annotated[np.ndarray, np.empty(0, np.int64)]
IntMatrix = Annotated[np.ndarray, np.empty((0, 0), np.int64)]
Figures = Annotated[np.ndarray, np.empty(0, np.float64)]
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_building = threading.Lock()  # threads that meet a kernel together must not each compile it


class TypedKernel(Generic[Arguments, Result]):
    """A decorator. Calls must pass the annotated types, since nothing checks them."""

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        self._function = function

    @functools.cached_property
    def compiled(self) -> Callable[Arguments, Result]:
        hints = [
            parameter.annotation
            for parameter in inspect.signature(self._function).parameters.values()
        ]
        with _building:
            return kernel(self._function, *map(_example_of, hints))

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return self.compiled(*args, **kwargs)


def _example_of(hint: type) -> object:
    if get_origin(hint) is Annotated:
        return get_args(hint)[1]
    if get_origin(hint) is tuple:
        return tuple(map(_example_of, get_args(hint)))
    return hint(*map(_example_of, inspect.get_annotations(hint).values()))
