"""What a game must provide. The batch and the adapters know nothing else about it."""

from __future__ import annotations

import copy
import dataclasses
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from gymnasium import spaces

from snake_env.engine import checks
from snake_env.engine.checks import BadValue

if TYPE_CHECKING:
    from snake_env.engine.batch import Batch
    from snake_env.engine.opponents import Opponent
    from snake_env.engine.scene import Scene
    from snake_env.engine.team import Team

#: These options belong to the agent. The score depends only on the others.
AGENT_OPTIONS = ("obs", "actions", "rewards")
_SEATING = ("player", "solo", "built_in")


class Logic(NamedTuple):
    """A game's compiled functions. Each works on one board."""

    reset: Callable  #: (params, board, rng)
    step: Callable  #: (params, board, rng, action) -> reward, index in `causes`
    report: Callable  #: (board, stepped, info, i): fills entry i of each info array
    observe: Callable  #: (params, board, scratch, observations, i)
    is_fatal: Callable  #: (params, board, action) -> whether the action dies at once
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
    #: For an option that is None by default, the options that are ignored once it is set.
    overrides: ClassVar[Mapping[str, tuple[str, ...]]] = {}

    #: The moves of the discrete action mode, in order.
    action_names: tuple[str, ...]
    config: Any
    logic: Logic
    #: A named tuple of numbers and arrays, passed to every compiled function.
    params: Any
    observation_space: spaces.Space
    action_space: Any
    #: A limit on an episode's steps that only an agent that circles for ever can reach.
    step_limit: int
    #: Roughly what a step costs, in bytes of observation. It decides when threads pay.
    step_work = 1000
    fps = 12
    seats = 1

    def __init__(self, **options: Any) -> None:
        self.check_option_names(options)
        self.config = self.config_type(**options)

    @classmethod
    def check_option_names(cls, options: Collection[str]) -> None:
        known = [field.name for field in dataclasses.fields(cls.config_type)]
        checks.known_options(f"the {cls.name} game", options, known)

    def options(self) -> dict[str, Any]:
        """Every option's value, as plain data. An object appears as the name of its type."""
        fields = dataclasses.fields(self.config)
        return {field.name: _plain(getattr(self.config, field.name)) for field in fields}

    def option_text(self, name: str) -> str:
        """An option's value, for the heading of a report."""
        return str(self.options()[name])

    def outside_opponents(self) -> dict[int, Any]:
        """By seat, the agents that the game does not steer itself."""
        return {}

    def as_seen_with(self, agent_options: Mapping[str, Any]) -> Self:
        """The same game, for a player with another `obs`, `actions` or `rewards`."""
        return type(self)(**vars(self.config) | dict(agent_options))

    def team(self, batch: Batch, seats: Sequence[int], with_dead: bool = False) -> Team:
        """The players in these seats; `with_dead`, also those who left on the last step."""
        from snake_env.engine.team import FixedTeam, LonePlayer

        return FixedTeam(batch, seats) if isinstance(self, MultiplayerGame) else LonePlayer(batch)

    def plug_ins(self, batch: Batch) -> list[Opponent]:
        """Python code of the user's that runs before each step."""
        return []

    def as_actions(self, moves: np.ndarray) -> np.ndarray:
        """Indices into `action_names`, as actions in this game's action mode."""
        return moves

    @abstractmethod
    def new_boards(self, params: Any, count: int) -> Any:
        """A named tuple of zeroed arrays, a row for each board, large enough for `rules`."""

    @abstractmethod
    def new_info(self, count: int) -> Any:
        """A named tuple with an array for each key of `info`."""

    def new_outcome(self, count: int) -> Outcome:
        return Outcome(
            np.empty(count, np.float64),
            np.empty(count, np.bool_),
            np.empty(count, np.bool_),
            np.empty(count, np.uint8),
            self.new_info(count),
        )

    def new_scratch(self, boards: Any) -> np.ndarray:
        """Working memory for one thread."""
        return np.zeros(0)

    def params_for_reset(self, options: Mapping[str, Any]) -> Any:
        """The rules that deal an episode under `reset(options=...)`."""
        return self.params

    def check_restored(self, board: Any) -> None:  # noqa: B027
        """Refuse a saved board that this game's observation cannot show."""

    @abstractmethod
    def view(self, board: Callable[[], Any]) -> Any:
        """What a player can see of the board that `board()` returns."""

    @abstractmethod
    def draw(self, view: Any) -> Scene:
        """A picture of a view."""


class MultiplayerGame(Game):
    """A game for several players.

    Its rules have `solo` (whether a learner plays, as in Gymnasium) and `built_in` (the seats that
    the game steers itself). With one player a seat they also have `seat`, the one that observes
    and acts; any other game gives its own `team` and `standings`.
    """

    #: What a seat's one player is called; None where players come and go.
    player: ClassVar[str | None]
    built_in_opponent: ClassVar[str]
    #: The first seat in which an opponent has something to steer.
    first_opponent = 1
    #: What `standings` counts, and the options of a duel.
    standing = "score"
    duel_options: ClassVar[dict[str, Any]] = {}
    #: Compiled: (params, board, action). It sets the seat's next move.
    steer: Callable

    @property
    def most_players(self) -> int:
        return self.seats

    def with_params(self, **changes: Any) -> Self:
        twin = copy.copy(self)
        twin.params = self.params._replace(**changes)
        return twin

    def with_open_seats(self) -> Self:
        """The game with every seat steered from outside, and none whose death ends it."""
        return self.with_params(solo=False, built_in=np.zeros(self.seats, np.bool_))

    def as_seen_with(self, agent_options: Mapping[str, Any]) -> Self:
        twin = super().as_seen_with(agent_options)
        return twin.with_params(
            **{it: getattr(self.params, it) for it in _SEATING if it in self.params._fields}
        )

    def opponents_by_seat(self) -> dict[int, Any]:
        given, seats = self.config.opponents, range(self.first_opponent, self.seats)
        agents = list(given) if isinstance(given, list | tuple) else [given] * len(seats)
        if len(agents) not in (len(seats), self.seats - 1):
            raise BadValue(f"{self.seats} seats need {len(seats)} opponents, not {len(agents)}")
        agents = [self.built_in_opponent] * (len(seats) - len(agents)) + agents
        paths = (os.fspath(it) if isinstance(it, os.PathLike) else it for it in agents)
        return dict(zip(seats, paths, strict=True))

    def built_in_seats(self) -> np.ndarray:
        agents = self.opponents_by_seat()
        return np.array([agents.get(seat) == self.built_in_opponent for seat in range(self.seats)])

    def outside_opponents(self) -> dict[int, Any]:
        agents = self.opponents_by_seat() if self.params.solo else {}
        return {seat: agent for seat, agent in agents.items() if not self.params.built_in[seat]}

    def seat_outcomes(self, boards: Any) -> Outcome:
        """With one player a seat: what the last step brought, by board and seat."""
        raise NotImplementedError

    def standings(self, boards: Any) -> np.ndarray:
        """What a duel is judged by, by board and seat."""
        return self.seat_outcomes(boards).info.score.copy()


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(_plain, value))
    if isinstance(value, dict):
        return {key: _plain(it) for key, it in value.items()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value if isinstance(value, str | int | float | None) else f"<{type(value).__name__}>"


def read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array
