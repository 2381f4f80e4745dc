"""What a game must provide. The batch and the adapters know nothing else about it."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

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
    action_space: spaces.Discrete
    #: A limit on an episode's steps that only an agent that circles for ever can reach.
    step_limit: int

    def __init__(self, **options: Any) -> None:
        self.check_option_names(options)
        self.config = self.config_type(**options)

    @classmethod
    def check_option_names(cls, options: Mapping[str, Any]) -> None:
        known = [field.name for field in dataclasses.fields(cls.config_type)]
        checks.known_options(f"the {cls.name} game", options, known)

    def options(self) -> dict[str, Any]:
        """Every option's value, as plain data that sets up the same game anywhere."""
        return dataclasses.asdict(self.config)

    @abstractmethod
    def new_boards(self, rules: Any, count: int) -> Any:
        """A named tuple of zeroed arrays, a row for each board, large enough for `rules`."""

    @abstractmethod
    def new_info(self, count: int) -> Any:
        """A named tuple with an array for each key of `info`."""

    @abstractmethod
    def new_scratch(self, boards: Any) -> np.ndarray:
        """Working memory for one thread."""

    @abstractmethod
    def rules_for_reset(self, options: Mapping[str, Any]) -> Any:
        """The rules that deal an episode under `reset(options=...)`."""

    @abstractmethod
    def check_restored(self, board: Any) -> None:
        """Refuse a saved board that this game's observation cannot show."""

    @abstractmethod
    def view(self, board: Callable[[], Any]) -> Any:
        """What a player can see of the board that `board()` returns."""

    @abstractmethod
    def draw(self, view: Any) -> pygame.Surface:
        """A picture of a view."""
