"""Calls an agent's `predict` and `learn_from` with the arguments that they take."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from snake_agents.core.agent import Agent
from snake_agents.play.failures import IllegalMove
from snake_agents.play.stopwatch import Stopwatch
from snake_env.support.checks import BadType


class Predictor:
    """An agent with `predict`, and the `state` that it carries from move to move."""

    def __init__(
        self,
        agent: Any,
        masks: Callable[[], np.ndarray],
        watch: Stopwatch,
        deterministic: bool | None,
    ) -> None:
        """`masks` gives the action masks of the players that the agent steers.

        `deterministic` is the user's choice, if they made one.
        """
        if not hasattr(agent, "predict"):
            raise BadType(f"the function must return an agent with predict, not {agent!r}")
        self._agent, self._masks, self._watch = agent, masks, watch
        #: The agent, if it is of the built-in kind.
        self.built_in = agent if isinstance(agent, Agent) else None
        taken = inspect.signature(agent.predict).parameters
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in taken.values())
        offered = {
            "state": None,
            "episode_start": None,
            "deterministic": deterministic is not False,
        }
        self._keywords: dict[str, Any] = {
            name: value for name, value in offered.items() if takes_any or name in taken
        }
        #: As `Agent.samples`.
        self.samples: bool | None = None
        self.learns, self._takes_masks = hasattr(agent, "learn_from"), "action_masks" in taken
        if self.built_in:
            if deterministic is not None:
                agent.set_sampling(not deterministic)
            agent.keep_boards_apart()
            _ = agent.kernel  # compiled now, so that no move waits for it
            self.learns, self.samples = agent.learns, agent.samples
        elif deterministic is not None and "deterministic" in self._keywords:
            self.samples = not deterministic

    def predict(self, observations: object, starts: np.ndarray) -> Any:
        """The agent's actions, unchecked. `starts` tells for which rows an episode begins."""
        keywords = self._keywords
        if "episode_start" in keywords:
            keywords["episode_start"] = starts
        if self._takes_masks:
            keywords["action_masks"] = self._masks()
        answer = self._watch.move(self._predict, observations)
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise IllegalMove(f"predict must return (action, state), not a {type(answer).__name__}")
        if "state" in keywords:
            keywords["state"] = answer[1]
        return answer[0]

    def _predict(self, observations: object) -> object:
        return self._agent.predict(observations, **self._keywords)

    def learn_from(self, rewards: np.ndarray | float, dones: np.ndarray | bool) -> None:
        if self.learns:
            self._watch.move(lambda results: self._agent.learn_from(*results), (rewards, dones))


class PlayerPredictor(Predictor):
    """A `Predictor` for one player and one episode. An agent that takes batches gets one row."""

    def __init__(
        self,
        agent: Any,
        masks: Callable[[], np.ndarray],
        watch: Stopwatch,
        deterministic: bool | None,
    ) -> None:
        self._has_moved, self._player_masks = False, masks
        self._takes_batches = getattr(agent, "takes_batches", False)
        super().__init__(
            agent, self._masks_as_row if self._takes_batches else masks, watch, deterministic
        )

    def _masks_as_row(self) -> np.ndarray:
        return self._player_masks()[None]

    def __call__(self, observation: np.ndarray) -> object:
        """The player's next move, unchecked."""
        starts, self._has_moved = np.array([not self._has_moved]), True
        if self._takes_batches:
            return self.predict(np.asarray(observation)[None], starts)[0]
        return self.predict(observation, starts)

    def learn_from(self, rewards: np.ndarray | float, dones: np.ndarray | bool) -> None:
        if self._takes_batches:
            rewards, dones = np.array([rewards]), np.array([dones])
        super().learn_from(rewards, dones)
