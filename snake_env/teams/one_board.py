"""A team on one board, for PettingZoo, where Python's overhead is most of a step."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from snake_env.engine import loop
from snake_env.engine.batch import Batch
from snake_env.engine.game import Outcome
from snake_env.teams.jobs import pass_job
from snake_env.teams.team import SeatedTeam


class Columns(NamedTuple):
    """An `Outcome` as memoryviews, which give Python numbers several times faster than arrays."""

    rewards: Sequence[Any]
    terminated: Sequence[Any]
    truncated: Sequence[Any]
    causes: Sequence[Any]
    info: list[tuple[str, Sequence[Any]]]

    @classmethod
    def of(cls, outcome: Outcome, **more_info: np.ndarray) -> "Columns":
        info = [(key, array.data) for key, array in (outcome.info._asdict() | more_info).items()]
        return cls._make([*(array.data for array in outcome[:4]), info])


class PreparedStep:
    """Steps a team of fixed seats with arrays and jobs that are made once.

    `SeatedTeam.step` makes them anew on each call, which makes a duel three times slower.
    """

    def __init__(self, batch: Batch, team: SeatedTeam) -> None:
        self._batch, self._team = batch, team
        self._actions, self._outcome = team.zero_actions(), batch.game.new_outcome(len(team))
        self._observations = batch.new_observations(len(team))
        self._columns = Columns.of(self._outcome)
        result_jobs = team.result_jobs(self._observations, self._outcome)
        self._step_jobs = [*team.step_jobs(self._actions, loop.STEP), *result_jobs]
        self._reset_jobs = [pass_job(batch, loop.RESET_CHOSEN), *result_jobs]

    def __reduce__(self) -> tuple:
        return PreparedStep, (self._batch, self._team)

    def step(self, actions: list[int] | np.ndarray) -> tuple[np.ndarray, Columns]:
        """Takes an action for each row. A list holds discrete ones that the caller has checked."""
        with self._batch.lock:
            self._actions[:] = actions if isinstance(actions, list) else self._team.checked(actions)
            if self._batch.opponents:  # spares most games a call
                self._batch.steer_opponents()
            self._team.run(self._step_jobs, self._outcome)
            return self._observations.copy(), self._columns

    def reset(self) -> tuple[np.ndarray, Columns]:
        """Start the next episode of a batch that has been reset before."""
        with self._batch.lock:
            self._team.run(self._reset_jobs, self._outcome)
            return self._observations.copy(), self._columns
