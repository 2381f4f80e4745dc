"""The players in some seats, on every board of a batch, as one flat batch of rows."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from snake_env.engine.actions import allow_all_if_doomed, store_actions
from snake_env.engine.game import Outcome, read_only
from snake_env.engine.intrinsics import pick, with_player
from snake_env.engine.jit import kernel

if TYPE_CHECKING:
    from snake_env.engine.batch import Batch


class Roster(NamedTuple):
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
    roster: Roster

    def __len__(self) -> int:
        return len(self.roster.boards)

    @functools.cached_property
    def _kernels(self) -> dict[Callable, Callable]:
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_kernels"}

    def _run(self, function: Callable, *more: Any) -> Any:
        arguments = (self.batch.game.params, self.batch.world.boards, *more)
        if function not in self._kernels:
            self._kernels[function] = kernel(function, *arguments)
        return self._kernels[function](*arguments)

    def ended(self) -> np.ndarray:
        return self.batch.ended()[self.roster.boards]

    @abstractmethod
    def observe(self) -> np.ndarray:
        """List the players as they are now, and give what each sees."""

    def roster_of(self, observations: Any) -> Roster:
        """The players as they are now, which it already knows if it made these observations."""
        return self.roster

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
        #: As its first seat sees it, for a planner to read.
        self.batch = batch.seen_as(game.with_params(player=seats[0]))
        self.seats, self.slots = list(seats), max(seats) + 1
        boards, by_row = np.tile(np.arange(batch.count), len(seats)), np.repeat(seats, batch.count)
        self.roster = Roster(read_only(boards), *[read_only(by_row)] * 3)
        self._columns = np.array(seats)
        self._actions = np.concatenate([self.batch.world.actions] * len(seats))

    def observe(self) -> np.ndarray:
        batch = self.batch
        batch.require_started()
        (_, *shape), dtype = batch.observation_layout
        observations = np.empty((len(self), *shape), dtype)
        self._run(
            _observe_rows(batch.game.logic.observe), self.roster, batch.scratches[0], observations
        )
        return observations

    def steer(self, actions: np.ndarray) -> None:
        game: Any = self.batch.game
        store_actions(actions, self._actions, game.action_space, self.ended, "row")
        self._run(_steer_rows(game.steer), self.roster, self._actions)

    def outcome(self) -> Outcome:
        game: Any = self.batch.game
        *arrays, info = game.seat_outcomes(self.batch.world.boards)
        rows = [it.T.take(self._columns, axis=0).ravel() for it in (*arrays, *info)]
        return Outcome._make((*rows[: len(arrays)], info._make(rows[len(arrays) :])))

    def action_masks(self) -> np.ndarray:
        masks = self.batch.new_masks(len(self))
        self._run(_mask_rows(self.batch.game.logic.is_fatal), self.roster, masks)
        return masks

    def names(self) -> list[str]:
        game: Any = self.batch.game
        return [f"{game.player}_{seat}" for seat in self.roster.seats.tolist()]


@functools.cache
def _observe_rows(observe: Callable) -> Callable:
    def observe_rows(
        params: Any, boards: Any, roster: Roster, scratch: np.ndarray, out: np.ndarray
    ) -> None:
        for row in range(len(out)):
            observe(
                with_player(params, roster.seats[row]),
                pick(boards, roster.boards[row]),
                scratch,
                out,
                row,
            )

    return observe_rows


@functools.cache
def _steer_rows(steer: Callable) -> Callable:
    def steer_rows(params: Any, boards: Any, roster: Roster, actions: np.ndarray) -> None:
        for row in range(len(actions)):
            steer(
                with_player(params, roster.seats[row]),
                pick(boards, roster.boards[row]),
                actions[row],
            )

    return steer_rows


@functools.cache
def _mask_rows(is_fatal: Callable) -> Callable:
    def mask_rows(params: Any, boards: Any, roster: Roster, masks: np.ndarray) -> None:
        for row in range(len(masks)):
            board = pick(boards, roster.boards[row])
            for action in range(masks.shape[1]):
                masks[row, action] = not is_fatal(
                    with_player(params, roster.seats[row]), board, action
                )
            allow_all_if_doomed(masks[row])

    return mask_rows


class LonePlayer(Team):
    """The player of a game for one. `Batch.step_steered` makes its move."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.seats, self.slots = batch, [0], 1
        self.roster = Roster(np.arange(batch.count), *np.zeros((3, batch.count), np.int64))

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
