"""The agent that plays any move."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from snake_agents.agent import Agent
from snake_env.core import checks
from snake_env.core.jit import kernel
from snake_env.core.rng import RNG, below, states_from


class Random(Agent):
    """Any move, each as likely as the next."""

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env)
        self._seeds = np.random.default_rng(None if seed is None else checks.seed(seed))
        self._generators = np.zeros(0, RNG)

    def seed(self, seeds: Sequence[int]) -> None:
        self._generators = states_from(seeds).view(RNG)

    def act(self, observations: Any, count: int) -> np.ndarray:
        if count != len(self._generators):
            self.seed(self._seeds.integers(2**63, size=count).tolist())
        actions = np.empty(count, np.int64)
        self.kernel(self._generators, int(self.batch.game.action_space.n), actions)
        return actions

    def compile(self) -> Callable:
        return kernel(draw_actions, self._generators, 1, np.empty(0, np.int64))


def draw_actions(generators: np.ndarray, choices: int, actions: np.ndarray) -> None:
    for i in range(len(actions)):
        actions[i] = below(generators[i], choices)
