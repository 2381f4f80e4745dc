"""The callback that paces a training and notes how it goes."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from snake_agents.training.recipes import Recipe

_POINTS = 100


class Point(NamedTuple):
    """The mean score of the episodes that ended since the point before."""

    steps: int
    seconds: float
    score: float


class Coach(BaseCallback):
    """Ends the training after `steps`, or else `seconds`, and anneals the recipe on the way."""

    def __init__(
        self,
        recipe: Recipe,
        steps: int,
        seconds: float | None,
        on_progress: Callable[[float, list[Point]], None],
    ) -> None:
        super().__init__()
        self._recipe, self._steps, self._seconds = recipe, steps, seconds
        self._on_progress = on_progress
        self._scores: list[int] = []
        self._marks_passed = 0
        self.curve: list[Point] = []
        self.elapsed = 0.0

    def _on_training_start(self) -> None:
        self._began = time.perf_counter()
        self._recipe.anneal(self.model, 0.0)

    def _on_step(self) -> bool:
        infos = self.locals["infos"]
        self._scores += [infos[i]["score"] for i in self.locals["dones"].nonzero()[0]]
        self.elapsed = time.perf_counter() - self._began
        share = self.elapsed / self._seconds if self._seconds else self.num_timesteps / self._steps
        progress = min(share, 1.0)
        self._recipe.anneal(self.model, progress)
        if int(progress * _POINTS) > self._marks_passed:
            self._marks_passed = int(progress * _POINTS)
            if self._scores:
                score = float(np.mean(self._scores))
                self.curve.append(
                    Point(self.num_timesteps, round(self.elapsed, 2), round(score, 2))
                )
                self._scores.clear()
            self._on_progress(progress, self.curve)
        return progress < 1
