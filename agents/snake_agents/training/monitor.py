"""Paces a training, and notes how it goes."""

import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

_POINTS = 100


class TrainingMonitor:
    """It keeps `steps`, `seconds` and `curve` up to date in a run's record.

    A point of the curve is the mean score of the episodes that ended since the point before.
    """

    def __init__(self, record: dict[str, Any], on_point: Callable[[], None]) -> None:
        self._record, self._on_point = record, on_point
        self._scores: list[int] = []
        self._marks_passed = int(self.progress * _POINTS)
        self._began = 0.0

    @property
    def progress(self) -> float:
        """From 0 to 1, in steps or in time."""
        ((measure, goal),) = self._record["goal"].items()
        return min(self._record[measure] / goal, 1.0)

    def start(self) -> None:
        self._began = time.perf_counter() - self._record["seconds"]

    def note(self, steps: int, scores: Iterable[int]) -> bool:
        """Count a step of all the envs. Return whether to go on."""
        record = self._record
        record["steps"] += steps
        record["seconds"] = round(time.perf_counter() - self._began, 3)
        self._scores += scores
        if (marks := int(self.progress * _POINTS)) > self._marks_passed:
            self._marks_passed = marks
            if self._scores:
                score = round(float(np.mean(self._scores)), 2)
                record["curve"].append(
                    {"steps": record["steps"], "seconds": record["seconds"], "score": score}
                )
                self._scores.clear()
            self._on_point()
        return self.progress < 1
