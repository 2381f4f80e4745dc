"""What a game must provide. The batch and the adapters know nothing else about it."""

from __future__ import annotations

import copy
import dataclasses
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from gymnasium import spaces

from snake_env.core import checks

if TYPE_CHECKING:
    import pygame

#: These options belong to the agent. The score depends only on the others.
AGENT_OPTIONS = ("obs", "actions", "rewards")


class Logic(NamedTuple):
    """A game's compiled functions. Each works on one board."""

    reset: Callable  #: (rules, board, rng)
    step: Callable  #: (rules, board, rng, action) -> reward, index in `causes`
    report: Callable  #: (board, stepped, info, i): fills entry i of each info array
    observe: Callable  #: (rules, board, scratch, observations, i)
    is_fatal: Callable  #: (rules, board, action) -> whether the action dies at once
    time_cause: int = -1  #: the cause that truncates rather than terminates, if any


class Outcome(NamedTuple):
    """All that a step reports, but for the observations."""

    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    causes: np.ndarray
    info: Any


class Game(ABC):
    """A game with its options checked. It holds no boards, and never changes."""

    name: ClassVar[str]
    config_type: ClassVar[type]
    #: Why a game can end. Index 0, "", is a game that goes on.
    causes: ClassVar[tuple[str, ...]]
    #: The values that the `obs` and `actions` options can take.
    observations: ClassVar[tuple[str, ...]]
    action_modes: ClassVar[tuple[str, ...]]

    config: Any
    logic: Logic
    #: A named tuple of numbers and arrays, passed to every compiled function.
    rules: Any
    observation_space: spaces.Space
    action_space: Any
    #: A limit on an episode's steps that only an agent that circles for ever can reach.
    step_limit: int
    #: Roughly what a step costs, in bytes of observation. It decides when threads pay.
    rules_work = 1000
    fps = 12

    def __init__(self, **options: Any) -> None:
        self.check_option_names(options)
        self.config = self.config_type(**options)

    @classmethod
    def check_option_names(cls, options: Mapping[str, Any]) -> None:
        known = [field.name for field in dataclasses.fields(cls.config_type)]
        checks.known_options(f"the {cls.name} game", options, known)

    def options(self) -> dict[str, Any]:
        """Every option's value, as plain data. An object appears as the name of its type."""
        fields = dataclasses.fields(self.config)
        return {field.name: _plain(getattr(self.config, field.name)) for field in fields}

    def outside_opponents(self) -> dict[int, Any]:
        """By seat, the agents that the game does not steer itself."""
        return {}

    @abstractmethod
    def new_boards(self, rules: Any, count: int) -> Any:
        """A named tuple of zeroed arrays, a row for each board, large enough for `rules`."""

    @abstractmethod
    def new_info(self, count: int) -> Any:
        """A named tuple with an array for each key of `info`."""

    def new_scratch(self, boards: Any) -> np.ndarray:
        """Working memory for one thread."""
        return np.zeros(0)

    def rules_for_reset(self, options: Mapping[str, Any]) -> Any:
        """The rules that deal an episode under `reset(options=...)`."""
        return self.rules

    def check_restored(self, board: Any) -> None:  # noqa: B027
        """Refuse a saved board that this game's observation cannot show."""

    @abstractmethod
    def view(self, board: Callable[[], Any]) -> Any:
        """What a player can see of the board that `board()` returns."""

    @abstractmethod
    def draw(self, view: Any) -> pygame.Surface:
        """A picture of a view."""


class SeatedGame(Game):
    """A game for several players. Its rules have `seat`: the player that observes and acts."""

    #: What a player is called.
    player: ClassVar[str]
    seats: int
    #: Compiled: (rules, board, action). It sets the seat's next move.
    steer: Callable

    def with_rules(self, **changes: Any) -> Self:
        twin = copy.copy(self)
        twin.rules = self.rules._replace(**changes)
        return twin

    @abstractmethod
    def with_open_seats(self) -> Self:
        """The game with every seat steered from outside, and none whose death ends it."""

    @abstractmethod
    def seat_outcomes(self, boards: Any) -> Outcome:
        """What the last step brought, by board and seat."""


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(_plain, value))
    if isinstance(value, dict):
        return dict(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value if isinstance(value, str | int | float | None) else f"<{type(value).__name__}>"


def read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array
