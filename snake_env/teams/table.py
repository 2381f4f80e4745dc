"""The players of one board by name, for an adapter that deals in Python's own numbers.

A team alone makes its arrays and jobs anew on each step, which makes a duel three times slower.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from snake_env.engine import loop
from snake_env.engine.batch import Job
from snake_env.engine.game import Outcome
from snake_env.teams.lineup import Lineup, Survey


class Columns(NamedTuple):
    """An outcome whose entries read as Python numbers."""

    rewards: Sequence[Any]
    terminated: Sequence[Any]
    truncated: Sequence[Any]
    causes: Sequence[Any]
    info: list[tuple[str, Sequence[Any]]]

    @classmethod
    def of(cls, outcome: Outcome, **more: np.ndarray) -> "Columns":
        """They follow the arrays. A memoryview is read several times faster than an array is."""
        info = [(key, it.data) for key, it in (outcome.info._asdict() | more).items()]
        return cls._make([*(it.data for it in outcome[:4]), info])


#: By row: what each player sees, and its outcome.
Turn = tuple[np.ndarray, Columns]
#: By row. A list holds discrete actions that the caller has checked.
Actions = list[int] | np.ndarray


class Table:
    """A row for each player that is in the game, or that left it on the last step."""

    def __init__(self, lineup: Lineup) -> None:
        self._lineup, self._team = lineup, lineup.team
        #: The row of each name.
        self.rows: dict[str, int] = {}

    def survey(self) -> Turn:
        return self._named(*self._team.survey())

    def step(self, actions: Actions) -> Turn:
        return self._named(*self._team.step(np.asarray(actions)))

    def deal(self) -> Turn:
        """Start the next episode."""
        self._lineup.batch.reset()
        return self.survey()

    def action_masks(self) -> np.ndarray:
        return self._team.action_masks()

    def _named(self, observations: np.ndarray, outcome: Outcome) -> Turn:
        self.rows = {name: row for row, name in enumerate(self._team.names())}
        return observations, Columns.of(outcome)


class _Kept(NamedTuple):
    actions: np.ndarray
    observations: np.ndarray
    outcome: Outcome
    columns: Columns
    step: list[Job]
    deal: list[Job]


class SeatTable(Table):
    """For fixed seats. Python's overhead is most of a step, so it keeps its arrays and its jobs."""

    @functools.cached_property
    def _kept(self) -> _Kept:
        team, batch = self._team, self._lineup.batch
        actions, outcome = team.zero_actions(), batch.game.new_outcome(len(team))
        observations = batch.new_observations(len(team))
        survey = team.surveying(observations, outcome)
        step, deal = team.stepping(actions, loop.STEP), batch.passing(loop.RESET_CHOSEN)
        columns = Columns.of(outcome)
        return _Kept(actions, observations, outcome, columns, step + survey, [deal, *survey])

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_kept"}

    def step(self, actions: Actions) -> Turn:
        kept, batch = self._kept, self._lineup.batch
        with batch.lock:
            kept.actions[:] = actions if isinstance(actions, list) else self._team.checked(actions)
            if batch.opponents:  # spares most games a call
                batch.steer_opponents()
            self._team.run(kept.step, kept.outcome)
            return kept.observations.copy(), kept.columns

    def deal(self) -> Turn:
        kept = self._kept
        with self._lineup.batch.lock:
            self._team.run(kept.deal, kept.outcome)
            return kept.observations.copy(), kept.columns


class LineupTable(Table):
    """A row for each place of the lineup. All stay until the game ends, with a player or none."""

    def __init__(self, lineup: Lineup) -> None:
        super().__init__(lineup)
        slots = [f"slot_{place}" for place in range(len(lineup))]
        self.rows = {name: row for row, name in enumerate(self._team.names() or slots)}

    def survey(self) -> Turn:
        return self._turn(self._lineup.survey())

    def step(self, actions: Actions) -> Turn:
        return self._turn(self._lineup.step(np.asarray(actions)))

    def action_masks(self) -> np.ndarray:
        return self._lineup.action_masks()

    def _turn(self, survey: Survey) -> Turn:
        outcome = survey.outcome._replace(terminated=survey.ended & ~survey.outcome.truncated)
        seats = self._lineup.spread(self._team.roster.seats, -1)
        return survey.observations, Columns.of(outcome, alive=survey.alive, seat=seats)
