"""Calls an agent with `predict` as it expects to be called."""

import inspect
from typing import Any, Protocol

import numpy as np

from snake_agents.base.agent import Agent
from snake_agents.base.failures import IllegalMove
from snake_agents.base.stopwatch import Stopwatch
from snake_env.engine.checks import BadType


class HasMasks(Protocol):
    def action_masks(self) -> np.ndarray: ...


class AgentRunner:
    def __init__(self, agent: Any, players: HasMasks, watch: Stopwatch | None = None) -> None:
        """`players` is the env or team that the agent steers."""
        if not hasattr(agent, "predict"):
            raise BadType(f"the function must return an agent with predict, not {agent!r}")
        if isinstance(agent, Agent):
            agent.keep_boards_apart()
            _ = agent.kernel  # compiled now, so that no move waits for it
        self.agent, self._players, self.learns = agent, players, hasattr(agent, "learn_from")
        self.watch = watch or Stopwatch()
        taken = inspect.signature(agent.predict).parameters
        takes_any = any(it.kind is it.VAR_KEYWORD for it in taken.values())
        offered = {"state": None, "episode_start": None, "deterministic": True}
        self._keywords: dict[str, Any] = {
            k: v for k, v in offered.items() if takes_any or k in taken
        }
        self._takes_masks = "action_masks" in taken

    def act(self, observation: object, starts: np.ndarray) -> Any:
        keywords = self._keywords
        if "episode_start" in keywords:
            keywords["episode_start"] = starts
        if self._takes_masks:
            keywords["action_masks"] = self._players.action_masks()
        answer = self.watch.move(self._predict, observation)
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise IllegalMove(f"predict must return (action, state), not a {type(answer).__name__}")
        if "state" in keywords:
            keywords["state"] = answer[1]
        return answer[0]

    def _predict(self, observation: object) -> object:
        return self.agent.predict(observation, **self._keywords)

    def learn_from(self, rewards: object, dones: object) -> None:
        if self.learns:
            self.watch.move(self._learn, (rewards, dones))

    def _learn(self, results: tuple[object, object]) -> None:
        self.agent.learn_from(*results)
