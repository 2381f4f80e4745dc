"""Paces a training."""

import time

from snake_agents.base.runs import Record


class TrainingMonitor:
    """It keeps `steps` and `seconds` up to date in a run's record."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._seconds_before, self._began = record["seconds"], 0.0

    @property
    def progress(self) -> float:
        """From 0 to 1, in steps or in time."""
        ((measure, goal),) = self._record["goal"].items()
        return min(self._record[measure] / goal, 1.0)

    @property
    def elapsed(self) -> float:
        """The seconds since `start`."""
        return time.perf_counter() - self._began

    def start(self) -> None:
        self._began = time.perf_counter()

    def note(self, steps: int) -> bool:
        """Count a step of all the envs. Return whether to go on."""
        self._record["steps"] += steps
        self._record["seconds"] = round(self._seconds_before + self.elapsed, 3)
        return self.progress < 1
