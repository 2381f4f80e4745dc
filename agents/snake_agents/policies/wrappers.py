"""What SB3's VecEnv wrappers do to observations, in NumPy, for any rows of players."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeGuard

import numpy as np
from gymnasium import spaces

_MOST_FRAMES = 1024


class Statistics(Protocol):
    """Such as SB3's RunningMeanStd, through which a live model plays with its latest numbers."""

    mean: np.ndarray
    var: np.ndarray
    count: float


@dataclass
class StoredStatistics:
    mean: np.ndarray
    var: np.ndarray
    count: float

    def __post_init__(self) -> None:
        self.mean, self.var = np.array(self.mean, float), np.array(self.var, float)
        is_sound = np.isfinite([self.mean, self.var]).all() and (self.var >= 0).all()
        if not is_sound or not 0 <= self.count < np.inf:
            raise ValueError("its statistics are out of range")


def describe_statistics(statistics: Statistics) -> dict[str, object]:
    names = ("mean", "var", "count")
    return {name: np.asarray(getattr(statistics, name)).tolist() for name in names}


@dataclass
class Normalize:
    """VecNormalize, with its statistics only read."""

    statistics: Statistics
    epsilon: float
    clip: float

    def __post_init__(self) -> None:
        if not (self.epsilon >= 0 and self.clip > 0):
            raise ValueError("its epsilon or its clip is out of range")

    def space(self, inner: spaces.Box) -> spaces.Box | None:
        if inner.shape != self.statistics.mean.shape:
            return None
        return spaces.Box(-self.clip, self.clip, inner.shape) if is_image(inner) else inner

    def scale(self) -> np.ndarray:
        return np.sqrt(self.statistics.var + self.epsilon)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        scaled = (rows - self.statistics.mean) / self.scale()
        return scaled.clip(-self.clip, self.clip).astype(np.float32)


@dataclass
class Transpose:
    """VecTransposeImage: the channels go first."""

    def space(self, inner: spaces.Box) -> spaces.Box | None:
        if not is_image(inner) or np.argmin(inner.shape) == 0:
            return None
        return spaces.Box(0, 255, (inner.shape[2], *inner.shape[:2]), np.uint8)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return rows.transpose(0, 3, 1, 2)


@dataclass
class Stack:
    """VecFrameStack: the newest frame comes last, and those before an episode are zeros."""

    frames: int
    channels_first: bool

    def __post_init__(self) -> None:
        if not isinstance(self.frames, int) or not 1 <= self.frames <= _MOST_FRAMES:
            raise ValueError(f"it cannot stack {self.frames!r} frames")

    @property
    def axis(self) -> int:
        """The axis along which it stacks, in a batch of observations."""
        return 1 if self.channels_first else -1

    def space(self, inner: spaces.Box) -> spaces.Box | None:
        axis = 0 if self.channels_first else -1
        low, high = (np.repeat(bound, self.frames, axis) for bound in (inner.low, inner.high))
        return spaces.Box(low, high, dtype=inner.low.dtype.type)

    def __call__(self, rows: np.ndarray, before: np.ndarray | None = None) -> np.ndarray:
        """Add `rows` to `before`, the same players' stacks from the last step."""
        if before is None:
            before = np.zeros_like(rows).repeat(self.frames, self.axis)
        kept = np.split(before, [rows.shape[self.axis]], self.axis)[1]
        return np.concatenate([kept, rows], self.axis)


Wrapper = Normalize | Transpose | Stack
#: From the game outward.
Wrappers = tuple[Wrapper, ...]


def is_image(space: spaces.Space) -> TypeGuard[spaces.Box]:
    """Whether SB3 takes this space for an image."""
    return (
        isinstance(space, spaces.Box)
        and len(space.shape) == 3
        and space.dtype == np.uint8
        and bool((space.low == 0).all() and (space.high == 255).all())
    )


def wrapped_space(space: spaces.Space, wrappers: Wrappers) -> spaces.Space | None:
    """The space after the wrappers, or None if they do not fit this one."""
    outer: spaces.Space | None = space
    for wrapper in wrappers:
        outer = wrapper.space(outer) if isinstance(outer, spaces.Box) else None
    return outer


def wrap(
    rows: np.ndarray, wrappers: Wrappers, stacks: Sequence[np.ndarray] = ()
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The rows as the model sees them, and the stacks of frames to give back on the next step."""
    before, after = iter(stacks), []
    for wrapper in wrappers:
        if isinstance(wrapper, Stack):
            rows = wrapper(rows, next(before, None))
            after.append(rows)
        else:
            rows = wrapper(rows)
    return rows, after


def wrappers_between(
    inner: spaces.Space, outer: spaces.Space, normalize: Normalize | None
) -> list[Wrappers]:
    """Each distinct chain of wrappers that leads from a game's space to a model's.

    SB3 does not save frame stacks and transposes, but they show in the spaces.
    """
    distinct: dict[bytes, Wrappers] = {}
    for wrappers in _orders(inner, outer, normalize):
        if wrapped_space(inner, wrappers) == outer:
            distinct.setdefault(_effect(inner, wrappers), wrappers)
    return list(distinct.values())


def _orders(
    inner: spaces.Space, outer: spaces.Space, normalize: Normalize | None
) -> Iterator[Wrappers]:
    given: Wrappers = (normalize,) if normalize else ()
    if not isinstance(inner, spaces.Box) or not isinstance(outer, spaces.Box):
        yield given
        return
    frames = outer.low.size // inner.low.size
    stacks: list[Wrappers] = [()]
    if 1 < frames <= _MOST_FRAMES:
        stacks = [(Stack(frames, True),), (Stack(frames, False),)]
    for stack, transpose in itertools.product(stacks, [(), (Transpose(),)]):
        for order in itertools.permutations((*stack, *transpose, *given)):
            if _stacks_channels(inner, order):
                yield order


def _stacks_channels(inner: spaces.Box, wrappers: Wrappers) -> bool:
    """Whether any stack is along the channels. A longer side more likely means a larger board."""
    for place, wrapper in enumerate(wrappers):
        if isinstance(wrapper, Stack) and len(inner.shape) > 1:
            are_first = np.argmin(inner.shape) == 0 or Transpose() in wrappers[:place]
            return wrapper.channels_first == are_first
    return True


def _effect(inner: spaces.Space, wrappers: Wrappers) -> bytes:
    """What the wrappers make of two fixed frames. It is equal for chains that do the same."""
    if not isinstance(inner, spaces.Box):
        return b""
    frames = np.random.default_rng(0).random((2, 1, *inner.shape))
    return wrap(frames[1], wrappers, wrap(frames[0], wrappers)[1])[0].tobytes()


def describe(wrappers: Wrappers) -> list[dict[str, object]]:
    """The wrappers as JSON data, which `from_description` reads."""
    entries = []
    for wrapper in wrappers:
        entry = {"wrapper": type(wrapper).__name__, **vars(wrapper)}
        if isinstance(wrapper, Normalize):
            entry["statistics"] = describe_statistics(wrapper.statistics)
        entries.append(entry)
    return entries


def from_description(entries: list[dict[str, Any]]) -> Wrappers:
    wrappers: list[Wrapper] = []
    for entry in entries:
        match entry:
            case {"wrapper": "Normalize", "statistics": numbers, "epsilon": epsilon, "clip": clip}:
                wrappers.append(Normalize(StoredStatistics(**numbers), epsilon, clip))
            case {"wrapper": "Stack", "frames": frames, "channels_first": bool(are_first)}:
                wrappers.append(Stack(frames, are_first))
            case {"wrapper": "Transpose"}:
                wrappers.append(Transpose())
            case _:
                raise ValueError("it lists a wrapper that this version does not know")
    frames = math.prod(wrapper.frames for wrapper in wrappers if isinstance(wrapper, Stack))
    if frames > _MOST_FRAMES:
        raise ValueError("it stacks too many frames")
    return tuple(wrappers)
