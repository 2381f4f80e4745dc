"""Who died on a step, and of what."""

from typing import NamedTuple

import numpy as np

from snake_agents.core.overlay import Position
from snake_env.engine.batch import Batch
from snake_env.engine.game import Outcome
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.teams.team import team_of


class Death(NamedTuple):
    """A player's death, or an agent's failure such as a timeout."""

    seat: int
    step: int
    cause: str
    #: One position, or none if the game does not say.
    site: list[Position]
    #: For a failure, what went wrong.
    message: str | None = None

    @property
    def is_failure(self) -> bool:
        return self.message is not None

    def words(self, with_seat: bool) -> str:
        what = "failed" if self.is_failure else "died"
        who = f"Player {self.seat + 1} {what}" if with_seat else what.title()
        why = f"{self.cause}, {self.message}" if self.is_failure else self.cause
        return f"{who} at step {self.step}: {why}"


class DeathWatch:
    def __init__(self, batch: Batch) -> None:
        self._batch, game = batch, batch.game
        has_seats = isinstance(game, MultiplayerGame)
        self._everyone = team_of(batch, range(game.seats), with_dead=True) if has_seats else None
        #: Whether seat 0 is the learner of a Gymnasium env, whose end is the episode's.
        self.has_learner: bool = not has_seats or game.params.solo

    def causes(self) -> dict[int, str]:
        """The cause for each seat whose last player died on this step."""
        causes: dict[int, int] = {}
        if self._everyone is not None:
            self._everyone.list_players()
            outcome, seats = self._everyone.outcome(), self._everyone.roster.seats
            died = self._died(outcome)
            causes = dict(zip(seats[died].tolist(), outcome.causes[died].tolist(), strict=True))
            causes = {seat: causes[seat] for seat in causes if died[seats == seat].all()}
        if self.has_learner:
            outcome = self._batch.steered_outcome
            causes.pop(0, None)
            if self._died(outcome)[0]:
                causes[0] = outcome.causes[0]
        return {seat: self._batch.game.causes[cause] for seat, cause in causes.items()}

    def _died(self, outcome: Outcome) -> np.ndarray:
        is_out_of_time = outcome.causes == self._batch.game.logic.time_cause
        return (outcome.causes != 0) & ~is_out_of_time & ~outcome.info.is_success
