"""Reads the plain data in a pickle, and imports or calls nothing that the pickle names.

An allow-list that hands out real classes still lets a pickle call them as it likes. Here every name
gives an inert `Stub`. Arrays and spaces are then built by our own code, from what the stubs noted.
"""

import io
import itertools
import pickle
import pickletools
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

_MOST_OPCODES, _MOST_VALUES = 50_000, 2_000


class NotPlain(Exception):
    """The pickle holds something that only running it could make. The text names that thing."""


class Stub:
    """A subclass stands for a class or a function, and an instance for the result of calling it."""

    #: As "module:name".
    reference = ""
    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: object, **keywords: object) -> "Stub":
        stub = super().__new__(cls)
        stub.arguments = arguments
        return stub

    def __call__(self, *arguments: object) -> "Stub":
        return Stub(*arguments)

    def __setstate__(self, state: object) -> None:
        self.state = state

    def __setitem__(self, key: object, value: object) -> None:
        pass

    def extend(self, items: object) -> None:
        pass


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[Stub]:
        return type("Stub", (Stub,), {"reference": f"{module}:{name}"})


def read_pickle(content: bytes) -> Any:
    """Python's own numbers, texts and containers, with stubs for all else."""
    for count, (opcode, argument, _) in enumerate(pickletools.genops(content)):
        # EXT takes real objects from a cache, and PUT allocates as much as its index says.
        is_huge_index = opcode.name.endswith("PUT") and int(argument or 0) > count
        if count > _MOST_OPCODES or is_huge_index or opcode.name.startswith("EXT"):
            raise ValueError("a pickle in it is malformed or too long")
    return _Reader(io.BytesIO(content)).load()


def reference_of(value: object) -> str:
    """The "module:name" that a stub stands for; for any other value, the name of its type."""
    return str(getattr(value, "reference", type(value).__name__))


def plain(value: object) -> Any:
    """`value` with no stub in it: NumPy's numbers become Python's, and any other is refused."""
    counter = itertools.count()

    def convert(part: object) -> object:
        if next(counter) > _MOST_VALUES:  # a short pickle can repeat its parts without end
            raise ValueError("its settings are too long")
        if isinstance(part, list | tuple):
            return type(part)(map(convert, part))
        if isinstance(part, dict):
            return {convert(key): convert(entry) for key, entry in part.items()}
        return part if isinstance(part, str | int | float | None) else array(part).tolist()

    return convert(value)


def array(value: object) -> np.ndarray:
    """An array or a number, in any of the forms that NumPy 1 and 2 pickle."""
    if isinstance(value, int | float):
        return np.array(value)
    module, _, name = reference_of(value).partition(":")
    if not isinstance(value, Stub) or not module.startswith("numpy."):
        raise NotPlain(reference_of(value))
    match name, value.arguments, value.state:
        case "_frombuffer", (data, dtype, shape, "K", axes), _:
            return np.frombuffer(data, _dtype(dtype)).reshape(shape).transpose(axes).copy()
        case "_frombuffer", (data, dtype, shape, order), _:
            pass
        case "_reconstruct", _, (_, shape, dtype, is_fortran, data):
            order = "F" if is_fortran else "C"
        case "scalar", (dtype, data), _:
            shape, order = (), "C"
        case _:
            raise NotPlain(value.reference)
    return np.frombuffer(data, _dtype(dtype)).reshape(shape, order=order).copy()


def _dtype(value: Stub) -> np.dtype:
    code = f"{value.state[1]}{value.arguments[0]}"
    if not re.fullmatch(r"[<>|=][biuf]\d", code):
        raise NotPlain(f"an array of type {code}")
    return np.dtype(code)


_SPACES: dict[str, Callable[[dict[str, Any]], spaces.Space]] = {
    "gymnasium.spaces.box:Box": lambda state: spaces.Box(
        array(state["low"]), array(state["high"]), dtype=_dtype(state["dtype"]).type
    ),
    "gymnasium.spaces.discrete:Discrete": lambda state: spaces.Discrete(
        plain(state["n"]), start=plain(state["start"])
    ),
}


def space(value: object) -> spaces.Space:
    if not isinstance(value, Stub) or value.reference not in _SPACES:
        raise NotPlain(reference_of(value))
    return _SPACES[value.reference](value.state)
