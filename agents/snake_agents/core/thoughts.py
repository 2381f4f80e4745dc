"""What an agent shows of its thinking. While nobody watches, these calls do nothing."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

#: A name such as "red", a code such as "#ff8800", or red, green and blue from 0 to 255.
Colour = str | Sequence[int]
MarkKind = Literal["cells", "path", "label"]


class Bars(NamedTuple):
    """Numbers for the panel beside the picture."""

    title: str
    values: dict[str, float]

    @classmethod
    def of(cls, title: str, names: Iterable[str], values: Iterable[float]) -> "Bars":
        return cls(title, dict(zip(names, map(float, values), strict=False)))

    @classmethod
    def of_logits(cls, names: Iterable[str], logits: np.ndarray) -> "Bars":
        odds = np.exp(logits - logits.max())
        return cls.of("Action probabilities", names, odds / odds.sum())


class Mark(NamedTuple):
    """One thing drawn over the board. Its positions are in the form that `board` gives them."""

    kind: MarkKind
    positions: np.ndarray
    colour: str | bytes
    text: str = ""


Thought = Mark | Bars
_collected: list[Thought] | None = None


def is_watched() -> bool:
    """Whether anyone will see what is shown during this move."""
    return _collected is not None


@contextmanager
def collect() -> Iterator[list[Thought]]:
    """Yield a list that gathers all that agents show inside this block."""
    global _collected
    outer, _collected = _collected, []
    try:
        yield _collected
    finally:
        _collected = outer


def add(thoughts: Iterable[Thought]) -> None:
    """Pass on what was collected in another process."""
    if _collected is not None:
        _collected.extend(thoughts)


def show_cells(cells: ArrayLike | Iterable, colour: Colour = "#00b282") -> None:
    """For whoever watches, shade these positions, or the true cells of a boolean array."""
    if _collected is not None:
        _mark("cells", cells, colour)


def show_path(path: ArrayLike | Iterable, colour: Colour = "white") -> None:
    """For whoever watches, draw a line through these positions."""
    if _collected is not None:
        _mark("path", path, colour)


def show_label(text: object, at: ArrayLike | None = None, colour: Colour = "white") -> None:
    """For whoever watches, write at a position, or with none, in the panel beside the picture."""
    if _collected is not None:
        _mark("label", [] if at is None else [at], colour, str(text))


def show_bars(values: Mapping[object, float], title: str = "Values") -> None:
    """For whoever watches, draw a bar for each name, such as the value of each move."""
    if _collected is not None:
        with _showing_errors("show_bars"):
            add([Bars(str(title), {str(name): float(value) for name, value in values.items()})])


def _mark(kind: MarkKind, positions: ArrayLike | Iterable, colour: Colour, text: str = "") -> None:
    with _showing_errors(f"show_{kind}"):
        given = np.array(list(positions))  # type: ignore[arg-type]
        points = np.argwhere(given) if given.dtype == np.bool_ else given.astype(float)
        if points.size and (points.ndim > 2 or points.shape[-1] != 2):
            raise ValueError(f"positions are pairs, not an array of shape {points.shape}")
        colour = colour if isinstance(colour, str) else bytes(list(colour))
        points = points.reshape(-1, 2)
        add([Mark(kind, points[np.isfinite(points).all(axis=1)], colour, text)])


@contextmanager
def _showing_errors(call: str) -> Iterator[None]:
    """Show a wrong argument as a label: raising would change a game just because it is watched."""
    try:
        yield
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        add([Mark("label", np.zeros((0, 2)), "salmon", f"{call}: {error}")])
