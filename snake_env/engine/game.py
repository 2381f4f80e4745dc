"""What a game must provide. The batch and the adapters know nothing else about it."""

import copy
import dataclasses
import functools
import os
import typing
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from gymnasium import spaces

from snake_env.compiler.jit import Kernels, inlined
from snake_env.engine.opponents import Opponent
from snake_env.engine.scene import Scene
from snake_env.engine.user_code import Observation, Reward, UserFunction
from snake_env.support import checks
from snake_env.support.checks import BadValue, option
from snake_env.user_files.references import is_reference
from snake_env.views.view import View

#: These options belong to the agent. The score depends only on the others.
AGENT_OPTIONS = ("obs", "actions", "rewards")
ARROW_KEYS = ("up", "right", "down", "left")
_DTYPES = {int: np.int64, float: np.float64, bool: np.bool_}


@dataclasses.dataclass
class Config:
    """A game's options. `Game` checks these three; a subclass checks its own in `__post_init__`."""

    obs: Any = option("default", "the observation")
    actions: str = option("default", "the kind of action")
    rewards: Any = option({}, "the reward for each event")


@inlined
def is_never_fatal(params: tuple, board: tuple, action: int) -> bool:
    return False


@inlined
def prefetch_nothing(params: tuple, board: tuple) -> None:
    pass


class Logic(NamedTuple):
    """A game's compiled functions. Each works on one board."""

    reset: Callable  #: (params, board, rng)
    step: Callable  #: (params, board, rng, action) -> reward, index in `causes`
    report: Callable  #: (params, board, stepped) -> an `info_type`
    observe: Callable  #: (params, board, scratch, observations, i): fills all of entry i
    is_fatal: Callable = is_never_fatal  #: (params, board, action) -> whether it dies at once
    time_cause: int = -1  #: the cause that truncates rather than terminates, if any
    prefetch: Callable = prefetch_nothing  #: (params, board): asks for the memory that it needs


class Outcome(NamedTuple):
    """All that a step reports, but for the observations."""

    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    causes: np.ndarray
    #: An `info_type` of arrays.
    info: Any


class Game(ABC):
    """A game's rules, with its options checked. It holds no boards, and never changes.

    A subclass declares the class's attributes, and writes `setup`, `new_boards` and `draw`.
    """

    name: ClassVar[str]
    config_type: ClassVar[type]
    view_type: ClassVar[type[View]] = View
    #: A named tuple of `int`, `float` and `bool`, with `score` and `is_success` among its fields.
    #: `setup` may put another in its place.
    info_type: Any
    #: Why a game can end. Index 0, "", is a game that goes on.
    causes: ClassVar[tuple[str, ...]]
    #: The names that the `obs` and `actions` options can take.
    observations: ClassVar[tuple[str, ...]] = ("default",)
    action_modes: ClassVar[tuple[str, ...]] = ("default",)
    #: For an option that is None by default, the options that are ignored once it is set.
    overrides: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    #: The options that can name files. `setup` puts what those hold in their place in `config`.
    file_options: ClassVar[tuple[str, ...]] = ()

    #: For an option, another that goes back to None when the first is changed without it.
    companions: ClassVar[Mapping[str, str]] = {}
    #: The options that `set_options` may change, and that only the start of an episode reads.
    start_options: ClassVar[tuple[str, ...]] = ()
    #: The others that it may change. Any board of the game must be valid under all their values.
    rule_options: ClassVar[tuple[str, ...]] = ("rewards",)

    #: The moves of the discrete action mode, in order.
    action_names: tuple[str, ...]
    config: Any
    logic: Any
    #: A named tuple of numbers and arrays, passed to every compiled function.
    params: Any
    observation_space: spaces.Space
    action_space: Any
    #: A limit on an episode's steps that only an agent that circles for ever can reach.
    step_limit = 100_000
    #: Roughly what a step costs, in bytes of observation. It decides when threads help.
    step_work = 1000
    fps = 12
    seats = 1

    def __init__(self, **options: object) -> None:
        self.check_option_names(options)
        obs, rewards = options.get("obs", ""), options.get("rewards")
        self.own_observation = self.own_reward = None
        if is_reference(obs) or not isinstance(obs, str):
            self.own_observation = Observation.of(options.pop("obs"))
        if is_reference(rewards) or callable(rewards):
            self.own_reward = Reward.of(options.pop("rewards"))
        self.config = config = self.config_type(**options)
        checks.choice("obs", config.obs, self.observations)
        checks.choice("actions", config.actions, self.action_modes)
        config.rewards = checks.weights("rewards", config.rewards, self.config_type().rewards)
        self.kernels = Kernels()
        self.setup()
        if self.own_observation:
            config.obs, self.observation_space = self.own_observation, self.own_observation.space
        config.rewards = self.own_reward or config.rewards

    @abstractmethod
    def setup(self) -> None:
        """From `config`, set `params`, `logic`, `observation_space` and `action_space`."""

    @abstractmethod
    def new_boards(self, params: Any, count: int) -> Any:
        """A named tuple of zeroed arrays, a row for each board, large enough for `params`.

        Among them is `state`, of records with a field `cause`, which the engine keeps up to date.
        """

    @abstractmethod
    def draw(self, view: Any) -> Scene:
        """A picture of a view."""

    @classmethod
    def check_option_names(cls, options: Collection[str]) -> None:
        known = [field.name for field in dataclasses.fields(cls.config_type)]
        checks.known_options(f"the {cls.name} game", options, known)

    @classmethod
    def overrides_under(cls, options: Mapping[str, object]) -> Mapping[str, tuple[str, ...]]:
        """`overrides`, for a game where they depend on the options' values."""
        return cls.overrides

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """This game with other options, to take its place on the same boards."""
        self.check_option_names(changes)
        options = vars(self.config) | dict(changes)
        if isinstance(self.config.rewards, dict) and isinstance(options["rewards"], Mapping):
            options["rewards"] = {**self.config.rewards, **options["rewards"]}
        twin = self._remade(options)
        names = [name for name in changes if options[name] is not None]
        for name, overridden in self.overrides_under(options).items():
            if options[name] is not None and (ignored := set(names) & set(overridden)):
                raise BadValue(f"{name} overrides {ignored.pop()}; set {name}=None as well")
        if twin._spaces() != self._spaces():
            names = [name for name in changes if self._changes_a_space(name, options[name])]
            raise BadValue(
                f"{', '.join(names or changes)} would change the observation space, the action "
                "space or the keys of info, and so cannot be set; make a new env"
            )
        allowed = (*self.start_options, *self.rule_options)
        if fixed := self.differences(twin, changes.keys() - allowed):
            raise BadValue(
                f"{min(fixed)} is fixed once an env is made; in the {self.name} game, "
                f"these can be set: {', '.join(allowed)}"
            )
        if (twin.logic, twin.own_reward) == (self.logic, self.own_reward):
            twin.kernels = self.kernels
        return twin

    def room_needed(self, boards: Any) -> Any:
        """A batch of one, large enough to play by these options any board that `boards` held."""
        return self.new_boards(self.params, 1)

    def differences(self, other: "Game", names: Collection[str]) -> set[str]:
        """Those of these options that have another value in the other game."""
        return {name for name in names if getattr(self.config, name) != getattr(other.config, name)}

    def _remade(self, options: Mapping[str, object]) -> Self:
        """A game with these options for the same boards: `setup` starts from our attributes."""
        twin = copy.copy(self)
        type(self).__init__(twin, **options)
        return twin

    def _spaces(self) -> tuple:
        return self.observation_space, self.action_space, self.info_type

    def _changes_a_space(self, name: str, value: object) -> bool:
        try:
            return self._remade(vars(self.config) | {name: value})._spaces() != self._spaces()
        except BadValue:  # it is valid only with another change
            return False

    def options(self) -> dict[str, Any]:
        """Every option's value, as plain data. An object appears as the name of its type."""
        fields = dataclasses.fields(self.config)
        return {field.name: _plain(getattr(self.config, field.name)) for field in fields}

    def option_text(self, name: str) -> str:
        """An option's value, for the heading of a report."""
        return str(self.options()[name])

    @property
    def keys(self) -> Mapping[str, str]:
        """From a key's name to a move's: the arrows for the moves named after them, then digits."""
        arrows = {name: name for name in self.action_names if name in ARROW_KEYS}
        others = [name for name in self.action_names if name not in arrows]
        return arrows | dict(zip("1234567890", others, strict=False))

    def stepper(self) -> Callable:
        """The compiled `step` of `Logic`."""
        return self.logic.step

    def outside_opponents(self) -> dict[int, Any]:
        """By seat, the agents that the game does not steer itself."""
        return {}

    def as_seen_with(self, agent_options: Mapping[str, object]) -> Self:
        """The same game, for a player with another `obs`, `actions` or `rewards`."""
        return self._remade(vars(self.config) | dict(agent_options))

    def plug_ins(self, boards: Callable[[], Any]) -> list[Opponent]:
        """Python code of the user's that runs on `boards()` before each step."""
        return []

    def as_actions(self, moves: np.ndarray) -> np.ndarray:
        """Indices into `action_names`, as actions in this game's action mode."""
        return moves

    def new_outcome(self, count: int) -> Outcome:
        # Every step calls this, so it spares the named tuples' checks.
        arrays = [np.empty(count, dtype) for dtype in _dtypes_of(self.info_type)]
        arrays[4:] = [tuple.__new__(self.info_type, arrays[4:])]
        return tuple.__new__(Outcome, arrays)

    def new_scratch(self, boards: Any) -> np.ndarray:
        """Working memory for one thread."""
        return np.zeros(0)

    def params_for_reset(self, options: Mapping[str, object]) -> Any:
        """The params that start an episode under `reset(options=...)`, whose names it checks."""
        self.check_reset_options(options, known=())
        return self.params

    def state_for_reset(self, options: Mapping[str, object], count: int) -> dict[str, np.ndarray]:
        """By field of `state`, a value for each of `count` boards, which such a reset reads."""
        return {}

    def check_reset_options(self, options: Collection[str], known: Collection[str]) -> None:
        checks.known_options(f"the {self.name} game's reset", options, known)

    def check_restored(self, board: Any) -> None:  # noqa: B027
        """Refuse a saved board that this game's observation cannot show."""


@functools.cache
def _dtypes_of(info_type: type) -> list[np.dtype]:
    """The dtypes of an outcome's four arrays, and then of its info."""
    of_info = [_DTYPES[hint] for hint in typing.get_type_hints(info_type).values()]
    return list(map(np.dtype, [np.float64, np.bool_, np.bool_, np.uint8, *of_info]))


def _plain(value: object) -> object:
    if isinstance(value, list | tuple):
        return type(value)(map(_plain, value))
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, UserFunction):
        return value.reference
    return value if isinstance(value, str | int | float | None) else f"<{type(value).__name__}>"
