"""Checks on what users pass in. Compiled code checks nothing, so all input comes through here."""

import dataclasses
import functools
import math
import re
import sys
from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike

LARGEST = 2**31 - 1
#: A word, a line and a whole message, each with the letters to keep at either end.
_TOO_LONG = {r"(?<!\S)\S{201,}": 50, r"(?m)^.{801,}": 300, r"(?s)^.{4001,}": 1500}
Value = TypeVar("Value")


class BadInput(Exception):
    """A mistake of the user's, which its message explains in full."""

    def __str__(self) -> str:
        return shortened(super().__str__())


class BadValue(BadInput, ValueError):
    pass


class BadType(BadInput, TypeError):
    pass


class BadIndex(BadInput, IndexError):
    pass


def shortened(message: str) -> str:
    """A message may quote a value of any size, so long words, lines and texts lose their middle."""
    for part, kept in _TOO_LONG.items():
        message = re.sub(part, functools.partial(_ends, kept), message)
    return message


def _ends(kept: int, found: re.Match[str]) -> str:
    return f"{found[0][:kept]} [...] {found[0][-kept:]}"


def whole(name: str, value: object, low: int, high: float = LARGEST) -> int:
    """A whole number from `low` to `high`. `name` is what an error calls it."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise BadType(f"{name} must be a whole number, not {value!r}")
    if int(value) < low:
        raise BadValue(f"{name} must be at least {low}, not {value}")
    if int(value) > high:
        raise BadValue(f"{name} must be at most {high}, not {value}")
    return int(value)


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise BadType(f"{name} must be a number, not {value!r}")
    if (isinstance(value, int) and abs(value) > sys.float_info.max) or not math.isfinite(value):
        raise BadValue(f"{name} must be finite, not {value}")
    if not low <= float(value) <= high:
        raise BadValue(f"{name} must be from {low:g} to {high:g}, not {value}")
    return float(value)


def flag(name: str, value: object) -> bool:
    """True or False, and nothing that only counts as one of them."""
    if not isinstance(value, bool | np.bool_):
        raise BadType(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: object, choices: Collection[str]) -> str:
    """One of these names."""
    if not isinstance(value, str) or value not in choices:
        raise BadValue(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def seed(value: object) -> int:
    return whole("seed", value, 0, math.inf)


def sides(name: str, value: object, low: int, high: int) -> tuple[int, int]:
    """One side or (height, width), as (height, width)."""
    pair = value if isinstance(value, tuple | list) else (value, value)
    if len(pair) != 2:
        raise BadValue(f"{name} must be one side or (height, width), not {value!r}")
    return whole(name, pair[0], low, high), whole(name, pair[1], low, high)


def weights(name: str, value: object, defaults: Mapping[str, float]) -> dict[str, float]:
    """`defaults`, with the entries that `value` names replaced."""
    if not isinstance(value, Mapping):
        raise BadType(f"{name} must be a dict with keys of {', '.join(defaults)}, not {value!r}")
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
