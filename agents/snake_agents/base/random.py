"""The agent that plays any move."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from snake_agents.base.agent import Agent, Env
from snake_env.engine import checks
from snake_env.engine.jit import kernel
from snake_env.engine.rng import RNG, below, states_from

_LEVELS = 2**24


class Random(Agent):
    """Any move, each as likely as the next."""

    def __init__(self, env: Env, seed: int | None = None) -> None:
        super().__init__(env)
        self._seed: int | np.random.Generator | None = None if seed is None else checks.seed(seed)
        self._generators = np.zeros(0, RNG)

    def seed(self, seeds: Sequence[int], boards: Sequence[int] | None = None) -> None:
        if boards is None:
            self._generators = states_from(seeds).view(RNG)
        else:
            self._have_generators(self.batch.count)
            self._generators["rng"][boards] = states_from(seeds)

    def _have_generators(self, count: int) -> None:
        if count != len(self._generators):
            # Not sooner: without a seed, all copies of the agent would play alike.
            self._seed = source = np.random.default_rng(self._seed)
            self.seed(source.integers(2**63, size=count).tolist())

    def act(self, observations: ArrayLike, count: int) -> np.ndarray:
        boards, generators = self.roster_of(observations).boards, self.batch.count
        if len(boards) != count:  # any other batch: each row counts as a board
            boards, generators = np.arange(count), count
        self._have_generators(generators)
        space = self.batch.game.action_space
        draws = np.empty((count, math.prod(space.shape)), np.int64)
        choices = int(space.n) if self.batch.is_discrete else _LEVELS
        self.kernel(self._generators, boards, choices, draws)
        if self.batch.is_discrete:
            return draws[:, 0]
        return (space.low + (space.high - space.low) * draws / _LEVELS).astype(space.dtype)

    def compile(self) -> Callable:
        return kernel(
            draw_actions, self._generators, self._learners.boards, 1, np.empty((1, 1), np.int64)
        )


def draw_actions(
    generators: np.ndarray, boards: np.ndarray, choices: int, actions: np.ndarray
) -> None:
    for i in range(len(actions)):
        for part in range(actions.shape[1]):
            actions[i, part] = below(generators[boards[i]], choices)
