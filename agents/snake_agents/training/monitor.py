"""Counts a training's steps, time and scores."""

import time
from collections.abc import Iterable
from statistics import fmean

from snake_agents.storage.runs import Point, Record, spent


class TrainingMonitor:
    """Tells how far a training has come, and updates `steps` and `seconds` in its record."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._seconds_before, self._began = record["seconds"], 0.0
        self._scores: list[int] = []

    @property
    def progress(self) -> float:
        """From 0 to 1, in steps or in time."""
        ((measure, goal),) = self._record["goal"].items()
        return min(spent(self._record, measure) / goal, 1.0)

    @property
    def steps_left(self) -> int:
        """For a goal in time, more than any run will make."""
        return int(self._record["goal"].get("steps", 2**62)) - self._record["steps"]

    @property
    def curve(self) -> list[Point]:
        """The points of the held-out games so far."""
        return self._record["curve"]

    @property
    def elapsed(self) -> float:
        """The seconds since `start`."""
        return time.perf_counter() - self._began

    def start(self) -> None:
        self._began = time.perf_counter()

    def note(self, steps: int, scores: Iterable[int]) -> bool:
        """Count a step of all the envs, and the games that it ended. Return whether to go on."""
        self._scores += scores
        self._record["steps"] += steps
        self._record["seconds"] = round(self._seconds_before + self.elapsed, 3)
        return self.progress < 1

    def take_score(self) -> float | None:
        """The mean of the games that have ended since it was last taken, if any have."""
        scores, self._scores = self._scores, []
        return round(fmean(scores), 2) if scores else None
