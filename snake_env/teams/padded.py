"""Every player of a batch in a row that never moves, for libraries that need fixed agents."""

from typing import NamedTuple

import numpy as np

from snake_env.engine.batch import Batch
from snake_env.engine.game import Outcome
from snake_env.support.checks import BadValue
from snake_env.teams.team import FixedTeam, everyone_in


class PaddedResults(NamedTuple):
    """What a step gives, with an entry for each row."""

    observations: np.ndarray
    outcome: Outcome
    #: Whether the row had a player in the last step, and whether it still has.
    played: np.ndarray
    alive: np.ndarray
    #: Whether the game on its board has ended.
    ended: np.ndarray


class PaddedTeam:
    """All the players of a batch, padded to a fixed number of rows.

    Row `slot * boards + board` is a seat or, where players come and go, a slot. A row is vacant
    from the step after its player has left: it sees zeros, earns nothing, and makes no move.
    """

    def __init__(self, batch: Batch) -> None:
        self.batch, self.team = batch, everyone_in(batch)
        self.slots, self._is_fixed = self.team.slots, isinstance(self.team, FixedTeam)
        self.boards = np.tile(np.arange(batch.count), self.slots)
        self._rows = np.arange(0)

    def __len__(self) -> int:
        return len(self.boards)

    def pad(self, by_player: np.ndarray, vacant: int = 0) -> np.ndarray:
        """An array over the team's rows as one over these, with `vacant` where no player is."""
        if self._is_fixed:
            return by_player
        by_row = np.full((len(self), *by_player.shape[1:]), vacant, by_player.dtype)
        by_row[self._rows] = by_player
        return by_row

    def results(self) -> PaddedResults:
        return self._padded(*self.team.results())

    def step(self, actions: np.ndarray, reset_ended: bool = False) -> PaddedResults:
        self.batch.require_started()
        if actions.shape[:1] != (len(self),):
            raise BadValue(f"actions must have {len(self)} rows, not shape {actions.shape}")
        by_player = actions if self._is_fixed else actions[self._rows]
        return self._padded(*self.team.step(by_player, reset_ended))

    def _padded(self, observations: np.ndarray, outcome: Outcome) -> PaddedResults:
        alive = ~outcome.terminated
        played = alive | (outcome.causes != 0)
        if not self._is_fixed:
            self._rows = self.team.roster.slots * self.batch.count + self.team.roster.boards
            info = outcome.info._make(map(self.pad, outcome.info))
            outcome = Outcome._make((*map(self.pad, outcome[:4]), info))
            observations, played, alive = map(self.pad, (observations, played, alive))
        if len(vacant := (~played).nonzero()[0]):
            if self._is_fixed:
                observations[vacant] = outcome.rewards[vacant] = 0
            # A vacant row's game runs out of time with the others.
            is_cut = self.batch.episodes["cause"] == self.batch.game.logic.time_cause
            outcome.truncated[:] |= self._by_row(is_cut) & ~outcome.terminated
        return PaddedResults(observations, outcome, played, alive, self._by_row(self.batch.ended()))

    def _by_row(self, by_board: np.ndarray) -> np.ndarray:
        return by_board[None].repeat(self.slots, axis=0).ravel()

    def observed_again(self, observations: np.ndarray, were_reset: np.ndarray) -> np.ndarray:
        """The last step's observations, brought up to date for the boards that `were_reset`."""
        if not isinstance(self.team, FixedTeam):
            return self.results().observations
        self.team.observe_again(observations, were_reset)
        return observations

    def action_masks(self) -> np.ndarray:
        return self.pad(self.team.action_masks(), True)
