"""Small pieces of fuzzy logic. They work in plain Python and in kernels alike."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from snake_env.compiler.jit import inlined


@inlined
def membership(value: float, zero_at: float, one_at: float) -> float:
    """A straight line through these two points, held between 0 and 1."""
    return min(max((value - zero_at) / (one_at - zero_at), 0.0), 1.0)


@inlined
def least_danger(threats_by_move: Iterable[Iterable[float]]) -> tuple[int, float]:
    """Min-max: the move whose greatest threat is least, and that threat. Ties go to the first."""
    best, least = 0, math.inf
    for move, threats in enumerate(threats_by_move):
        danger = 0.0
        for threat in threats:
            danger = max(danger, threat)
            if danger >= 1:
                break
        if danger < least:
            best, least = move, danger
        if least <= 0:
            break
    return best, least


class Chooser(NamedTuple):
    """How to pick a target. Only the ratios of the three weights matter; they may be negative."""

    distance: float = 1.0
    angle: float = 1.0
    time: float = 1.0
    #: Nearness falls to 0 here, and farther targets are ignored.
    reach: float = 175.0
    #: The time spent on a target at which its time factor reaches 1.
    devotion: float = 4.0
    #: A target farther off the heading, in degrees, or chased for longer, is ruled out.
    max_angle: float = math.inf
    max_time: float = math.inf
    #: The angle off the heading, in degrees, at which a target's angle factor falls to 0.
    spread: float = 90.0


@inlined
def appeal(chooser: Chooser, distance: float, angle: float, time: float) -> float:
    """A target's weighted sum; minus infinity if it is ruled out."""
    if distance > chooser.reach or abs(angle) > chooser.max_angle or time > chooser.max_time:
        return -math.inf
    return (
        chooser.distance * membership(distance, chooser.reach, 0.0)
        + chooser.angle * membership(abs(angle), chooser.spread, 0.0)
        + chooser.time * membership(time, 0.0, chooser.devotion)
    )


@inlined
def choose(
    chooser: Chooser,
    distances: Sequence[float] | np.ndarray,
    angles: Sequence[float] | np.ndarray,
    chased: int = -1,
    time: float = 0.0,
) -> int:
    """The target with the most appeal (of equals, the nearest), or -1 if all are ruled out.

    Target `chased` has been chased for `time`.
    """
    best, most = -1, -math.inf
    for target in range(len(distances)):
        spent = time if target == chased else 0.0
        value = appeal(chooser, distances[target], angles[target], spent)
        if value > most or (best >= 0 and value == most and distances[target] < distances[best]):
            best, most = target, value
    return best
