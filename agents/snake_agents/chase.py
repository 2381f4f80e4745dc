"""A planner's memory of the target that it chases, for the fuzzy chooser."""

from typing import Any, NamedTuple

import numpy as np

from snake_env.core.fuzzy import Chooser, choose
from snake_env.core.jit import inlined

_CHASE = np.dtype([("target", np.int64), ("mark", float), ("since", np.int64)])


class Chase(NamedTuple):
    notes: Any


class Targets(NamedTuple):
    """Working arrays with an entry for each target."""

    distances: np.ndarray
    angles: np.ndarray
    #: A number that changes when another target takes this entry.
    marks: np.ndarray


def new_chases(boards: int) -> Chase:
    return Chase(np.zeros(boards, _CHASE))


def new_targets(count: int) -> Targets:
    return Targets(*np.zeros((3, count)))


@inlined
def pick_target(
    chooser: Chooser, chase: Chase, targets: Targets, count: int, now: int, is_new: bool
) -> int:
    notes = chase.notes
    if is_new or not (0 <= notes.target < count and targets.marks[notes.target] == notes.mark):
        notes.target = -1
    distances: Any = targets.distances[:count]
    angles: Any = targets.angles[:count]
    target = choose(chooser, distances, angles, notes.target, float(now - notes.since))
    if target != notes.target and target >= 0:
        notes.mark, notes.since = targets.marks[target], now
    notes.target = target
    return target
