"""Checks on what users pass in. Compiled code checks nothing, so all input comes through here."""

import dataclasses
import math
import reprlib
import sys
from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike

LARGEST = 2**31 - 1
Value = TypeVar("Value")
_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 80


class BadInput(Exception):
    """A mistake of the user's, which its message explains in full."""


class BadValue(BadInput, ValueError):
    pass


class BadType(BadInput, TypeError):
    pass


class BadIndex(BadInput, IndexError):
    pass


def shown(value: object) -> str:
    """A value for a message, cut short if it is long."""
    if isinstance(value, int) and value.bit_length() > 128:  # Python refuses to print the longest
        return f"a number of {value.bit_length()} bits"
    return _SHORT.repr(value.item() if isinstance(value, np.generic) else value)


def whole(name: str, value: object, low: int, high: float = LARGEST) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise BadType(f"{name} must be a whole number, not {shown(value)}")
    if int(value) < low:
        raise BadValue(f"{name} must be at least {low}, not {shown(value)}")
    if int(value) > high:
        raise BadValue(f"{name} must be at most {high}, not {shown(value)}")
    return int(value)


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise BadType(f"{name} must be a number, not {shown(value)}")
    if (isinstance(value, int) and abs(value) > sys.float_info.max) or not math.isfinite(value):
        raise BadValue(f"{name} must be finite, not {shown(value)}")
    if not low <= float(value) <= high:
        raise BadValue(f"{name} must be from {low:g} to {high:g}, not {shown(value)}")
    return float(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise BadType(f"{name} must be True or False, not {shown(value)}")
    return bool(value)


def choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise BadValue(f"{name} must be one of {', '.join(choices)}, not {shown(value)}")
    return value


def seed(value: object) -> int:
    return whole("seed", value, 0, math.inf)


def sides(name: str, value: object, low: int, high: int) -> tuple[int, int]:
    """One side or (height, width), as (height, width)."""
    pair = value if isinstance(value, tuple | list) else (value, value)
    if len(pair) != 2:
        raise BadValue(f"{name} must be one side or (height, width), not {shown(value)}")
    return whole(name, pair[0], low, high), whole(name, pair[1], low, high)


def weights(name: str, value: object, defaults: Mapping[str, float]) -> dict[str, float]:
    """`defaults`, with the entries that `value` names replaced."""
    if not isinstance(value, Mapping):
        raise BadType(
            f"{name} must be a dict with keys of {', '.join(defaults)}, not {shown(value)}"
        )
    return dict(defaults) | {
        choice(f"a key of {name}", key, defaults): number(f"{name}[{key!r}]", weight)
        for key, weight in value.items()
    }


def array(name: str, value: object, dtype: DTypeLike) -> np.ndarray:
    """A new array of numbers, laid out as kernels need it."""
    try:
        return np.array(np.asarray(value), dtype, order="C")
    except (TypeError, ValueError) as error:
        raise BadType(f"{name} must be an array of numbers: {error}") from None


def known_options(owner: str, options: Collection[str], known: Collection[str]) -> None:
    for name in options:
        if name not in known:
            hint = f"its options are {', '.join(known)}" if known else "it takes none"
            # TorchRL drops an option that an env lacks only if it finds Python's own words.
            words = f"unexpected keyword argument {name!r}"
            raise BadType(f"{owner} has no option {name!r}; {hint} ({words})")


def option(default: Value, meaning: str, *, shapes_state: bool = True) -> Value:
    """A config field, with the line that `snake list` shows for it.

    A saved state fits any game whose options agree, but for those that do not `shapes_state`.
    """
    about = {"meaning": meaning, "shapes_state": shapes_state}
    return dataclasses.field(default_factory=lambda: default, metadata=about)
