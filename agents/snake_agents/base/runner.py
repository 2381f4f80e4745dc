"""Calls any agent as it expects to be called."""

import inspect
import time
from typing import Any

import numpy as np

from snake_agents.base.agent import Agent


class AgentRunner:
    def __init__(self, agent: Any, players: Any) -> None:
        """`players` is the env or team that the agent steers."""
        if not hasattr(agent, "predict"):
            raise TypeError(f"the function must return an agent with predict, not {agent!r}")
        if isinstance(agent, Agent):
            agent.keep_boards_apart()
            _ = agent.kernel  # compiled now, so that no move waits for it
        self.agent, self._players, self.learns = agent, players, hasattr(agent, "learn_from")
        self._takes_masks = "action_masks" in inspect.signature(agent.predict).parameters
        self._state = None
        #: The time that the agent has taken.
        self.seconds = 0.0

    def masks(self) -> dict[str, np.ndarray]:
        return {"action_masks": self._players.action_masks()} if self._takes_masks else {}

    def act(self, observation: Any, starts: np.ndarray) -> Any:
        masks, began = self.masks(), time.perf_counter()
        action, self._state = self.agent.predict(
            observation, state=self._state, episode_start=starts, deterministic=True, **masks
        )
        self.seconds += time.perf_counter() - began
        return action

    def learn_from(self, rewards: Any, dones: Any) -> None:
        if self.learns:
            began = time.perf_counter()
            self.agent.learn_from(rewards, dones)
            self.seconds += time.perf_counter() - began
