"""A chaser's memory of its target, for the fuzzy chooser."""

import math
from typing import NamedTuple

import numpy as np

from snake_env.compiler.jit import inlined
from snake_env.kit.fuzzy import Chooser, appeal, choose
from snake_env.kit.records import new_records

#: The fields that scale the chooser's weights. They may be changed during a game.
WEIGHTS = ("distance", "angle", "time")
CHASE = np.dtype(
    [
        *[(name, np.int64) for name in ("target", "since", "shunned", "shunned_until")],
        *[(name, float) for name in ("mark", "shunned_mark", *WEIGHTS)],
    ]
)


class Chase(NamedTuple):
    notes: np.record


class Targets(NamedTuple):
    """Working arrays with an entry for each target."""

    distances: np.ndarray
    angles: np.ndarray
    #: A number that changes when another target takes this entry.
    marks: np.ndarray
    #: What the chooser made of each, for those who watch.
    appeals: np.ndarray


def new_chases(boards: int, weights: tuple[float, float, float] = (1, 1, 1)) -> Chase:
    notes = new_records(boards, CHASE)
    notes[list(WEIGHTS)] = weights
    return Chase(notes)


def new_targets(count: int) -> Targets:
    return Targets(*np.zeros((len(Targets._fields), count)))


@inlined
def pick_target(
    usual: Chooser, notes: np.record, targets: Targets, count: int, now: int, is_new: bool
) -> int:
    """The target to chase, or -1. One that is given up for time is ruled out as long again."""
    if is_new:
        notes.target = notes.shunned = -1
    if not (0 <= notes.target < count and targets.marks[notes.target] == notes.mark):
        notes.target = -1
    if notes.target >= 0 and now - notes.since > usual.max_time:
        notes.shunned, notes.shunned_mark = notes.target, notes.mark
        notes.shunned_until = 2 * now - notes.since
    is_shunned = 0 <= notes.shunned < count and now < notes.shunned_until
    if is_shunned and targets.marks[notes.shunned] == notes.shunned_mark:
        targets.distances[notes.shunned] = math.inf
    chooser = Chooser(
        usual.distance * notes.distance,
        usual.angle * notes.angle,
        usual.time * notes.time,
        usual.reach,
        usual.devotion,
        usual.max_angle,
        usual.max_time,
        usual.spread,
    )
    distances, angles = targets.distances[:count], targets.angles[:count]
    target = choose(chooser, distances, angles, notes.target, float(now - notes.since))
    if target != notes.target and target >= 0:
        notes.mark, notes.since = targets.marks[target], now
    notes.target = target
    for each in range(count):
        spent = float(now - notes.since) * (each == target)
        targets.appeals[each] = appeal(chooser, distances[each], angles[each], spent)
    return target


@inlined
def follow_marks(notes: np.record, targets: Targets, count: int, is_new: bool) -> None:
    """For `pick_target`, where targets change entries between calls and no two share a mark."""
    had_target, notes.target, notes.shunned = notes.target >= 0, -1, -1
    if is_new:
        notes.shunned_until = 0
    for entry in range(count):
        if had_target and targets.marks[entry] == notes.mark:
            notes.target = entry
        if targets.marks[entry] == notes.shunned_mark:
            notes.shunned = entry
