"""The players in some seats, on every board of a batch, as one flat batch of rows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from snake_env.core.game import Outcome, read_only

if TYPE_CHECKING:
    from snake_env.core.batch import Batch


class Roll(NamedTuple):
    """Who is in each row."""

    boards: np.ndarray
    seats: np.ndarray
    #: Below the team's `slots`. A player keeps its slot, but another may get it afterwards.
    slots: np.ndarray
    #: No other player on the board gets this one during the episode.
    ids: np.ndarray


class Team(ABC):
    """Every method is about the rows that `observe` last listed."""

    batch: Batch
    seats: list[int]
    slots: int
    roll: Roll

    def __len__(self) -> int:
        return len(self.roll.boards)

    def ended(self) -> np.ndarray:
        return self.batch.ended()[self.roll.boards]

    @abstractmethod
    def observe(self) -> np.ndarray:
        """List the players as they are now, and give what each sees."""

    def roll_of(self, observations: Any) -> Roll:
        """The players as they are now, which it already knows if it made these observations."""
        return self.roll

    def survey(self) -> tuple[np.ndarray, Outcome]:
        return self.observe(), self.outcome()

    @abstractmethod
    def steer(self, actions: np.ndarray) -> None:
        """Check all the actions, and make them the players' next moves."""

    @abstractmethod
    def outcome(self) -> Outcome:
        """What the last step brought."""

    @abstractmethod
    def action_masks(self) -> np.ndarray: ...

    @abstractmethod
    def names(self) -> list[str]: ...


class FixedTeam(Team):
    """One player a seat, for the whole game. The rows go seat by seat."""

    def __init__(self, batch: Batch, seats: Sequence[int]) -> None:
        game: Any = batch.game
        self._views = [batch.seen_as(game.with_rules(seat=seat)) for seat in seats]
        self.batch, self.seats, self.slots = self._views[0], list(seats), max(seats) + 1
        by_row = np.repeat(seats, batch.count)
        self.roll = Roll(
            read_only(np.tile(np.arange(batch.count), len(seats))), *[read_only(by_row)] * 3
        )

    def observe(self) -> np.ndarray:
        return np.concatenate([view.observe()[0] for view in self._views])

    def steer(self, actions: np.ndarray) -> None:
        if actions.shape[:1] != (len(self),):
            raise ValueError(f"there must be {len(self)} actions, not shape {actions.shape}")
        for place, view in enumerate(self._views):
            view.take_actions(actions[place * view.count : (place + 1) * view.count])
        for view in self._views:
            view.steer()

    def outcome(self) -> Outcome:
        game: Any = self.batch.game
        *arrays, info = game.seat_outcomes(self.batch.world.boards)
        rows = (self.roll.boards, self.roll.seats)
        return Outcome._make((*(it[rows] for it in arrays), info._make(it[rows] for it in info)))

    def action_masks(self) -> np.ndarray:
        return np.concatenate([view.action_masks() for view in self._views])

    def names(self) -> list[str]:
        game: Any = self.batch.game
        return [f"{game.player}_{seat}" for seat in self.roll.seats.tolist()]


class LonePlayer(Team):
    """The player of a game for one. `Batch.step_steered` makes its move."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.seats, self.slots = batch, [0], 1
        self.roll = Roll(np.arange(batch.count), *np.zeros((3, batch.count), np.int64))

    def observe(self) -> np.ndarray:
        return self.batch.observe()[0]

    def steer(self, actions: np.ndarray) -> None:
        self.batch.take_actions(actions)

    def outcome(self) -> Outcome:
        return self.batch.steered_results[1]

    def action_masks(self) -> np.ndarray:
        return self.batch.action_masks()

    def names(self) -> list[str]:
        return ["player"] * len(self)
