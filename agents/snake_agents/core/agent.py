"""What every built-in agent is."""

import copy
import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Protocol, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from snake_agents.core.thoughts import Bars
from snake_env.compiler import jit
from snake_env.engine.batch import Batch
from snake_env.engine.scene import Scene
from snake_env.support.checks import BadType, BadValue
from snake_env.teams.team import LonePlayer, Roster, Team
from snake_env.views.view import View


class Env(Protocol):
    """What an agent is made for: one env, a batch of either kind or a `SeatEnv`, wrapped or not."""

    @property
    def unwrapped(self) -> object: ...

    @property
    def observation_space(self) -> spaces.Space: ...


class SeatEnv:
    """One seat of a game, in the form of a vector env that an agent can be made for."""

    def __init__(self, team: Team) -> None:
        self.team, batch = team, team.batch
        self.batch, self.num_envs, self.unwrapped = batch, batch.count, self
        self.observation_space = self.single_observation_space = batch.game.observation_space
        self.action_space = self.single_action_space = batch.game.action_space

    @property
    def board(self) -> tuple[View, ...]:
        return tuple(map(self.batch.view, range(self.num_envs)))

    @property
    def seat(self) -> int:
        return self.team.seats[0]


def batch_of(env: Env) -> Batch:
    batch = getattr(getattr(env, "unwrapped", None), "batch", None)
    if not isinstance(batch, Batch):
        raise BadType(
            "an agent needs a snake env from gym.make, or a native batch from gym.make_vec or "
            f"snake_env.sb3.make_vec_env, not {env!r}"
        )
    return batch


def observation_space_of(env: Env) -> spaces.Space:
    """The space of one player's observation, as the env's wrappers leave it."""
    return getattr(env, "single_observation_space", None) or env.observation_space


class Agent(ABC):
    """The base of the built-in agents, and what `make` returns.

    An agent is made for one env or batch, and `predict` gives its next move there. You need no
    subclass for an agent of your own: a function `act(board)` is enough.
    """

    #: Whether it decides from its env's board, so that observations need not be computed.
    reads_the_board = False
    #: The `obs` that it makes for itself, whichever the env gives. A report names it.
    own_observation: str | None = None
    #: Whether it draws each move from its policy's odds. None if it has none, or was never told.
    samples: bool | None = None

    def __init__(self, env: Env) -> None:
        self._attach(env)

    @property
    def learns(self) -> bool:
        """Whether `learn_from` is to be called after each step."""
        return hasattr(self, "learn_from")

    def _attach(self, env: Env) -> None:
        self.batch = batch_of(env)
        self._space = observation_space_of(env)
        self.team: Team | None = env.team if isinstance(env, SeatEnv) else None
        self._learners = LonePlayer(self.batch).roster

    def roster_of(self, observations: ArrayLike) -> Roster:
        """The board, seat and player of each row, given all of this agent's observations."""
        return self._learners if self.team is None else self.team.roster_of(observations)

    def predict(
        self,
        observation: ArrayLike,
        state: object = None,
        episode_start: object = None,
        deterministic: bool = True,
    ) -> tuple[np.ndarray, None]:
        """As in Stable-Baselines3: an action for one observation, or an array for a batch."""
        shape, one = np.shape(observation), self._space.shape
        if shape == one:
            return self.act(observation, 1)[0], None
        if shape[1:] == one:
            return self.act(observation, shape[0]), None
        raise BadValue(f"this agent's env gives observations of shape {one}, not {shape}")

    @abstractmethod
    def act(self, observations: ArrayLike, count: int) -> np.ndarray:
        """Return a new array with an action for each of the `count` observations."""

    def compile(self) -> object:
        """Compile or load the agent's kernel, if it has one. The result is kept as `kernel`."""
        return None

    @functools.cached_property
    def kernel(self) -> Any:
        with jit.compiling(f"the agent {type(self).__name__}"):
            return self.compile()

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "kernel"}

    def remade_for(self, env: Env) -> Self:
        """A copy with the same options, which plays another env."""
        twin = copy.copy(self)
        twin._attach(env)
        return twin

    def seed(self, seeds: Sequence[int], boards: Sequence[int] | None = None) -> None:  # noqa: B027
        """Seed the agent's own randomness, if it has any, for these boards or all."""

    def set_sampling(self, samples: bool) -> None:  # noqa: B027
        """If it has odds for its moves, draw each move from them, or else make the likeliest."""

    def keep_boards_apart(self) -> None:  # noqa: B027
        """Give each board its own copy of what the agent learns, which `seed` then resets."""

    def finish(self) -> None:  # noqa: B027
        """Called after the last move of these episodes, while the boards still show their ends."""

    def counts(self) -> dict[str, np.ndarray]:
        """The agent's statistics of the current episodes: by name, a number for each board."""
        return {}

    def draw_thoughts(self, scene: Scene) -> Bars | list[Bars] | None:
        """Draw what lay behind its last move on the first board; return any bars to show."""
        return None

    def sliders(self) -> dict[str, np.ndarray]:
        """Weights from -1 to 1 that a watcher may change, each as a live array of one number."""
        return {}
