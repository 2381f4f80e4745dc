"""The colony's built-in opponent, as an agent."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from snake_agents.core.agent import Agent
from snake_env.colony.observe import CENTRE, SIDE, VIEW_SIZE
from snake_env.colony.opponent import greedy_action
from snake_env.compiler.jit import kernel


class Greedy(Agent):
    """An open move toward the nearest food in view. Walled in, it splits. The default opponent."""

    steers_many_seats = True

    def act(self, observations: ArrayLike, count: int) -> np.ndarray:
        views = np.ascontiguousarray(observations, np.float32).reshape(count, VIEW_SIZE)
        actions = np.empty(count, np.int64)
        self.kernel(views, actions)
        return actions

    def compile(self) -> Callable:
        return kernel(choose_greedily, np.empty((1, 1), np.float32), np.empty(1, np.int64))


def choose_greedily(views: np.ndarray, actions: np.ndarray) -> None:
    for row in range(len(actions)):
        actions[row] = greedy_action(views[row], CENTRE, SIDE)
