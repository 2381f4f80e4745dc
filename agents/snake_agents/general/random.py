"""The agent that plays any move."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from snake_agents.core.agent import Agent, Env
from snake_agents.core.seat_streams import SeatStreams, drawing_kernel
from snake_env.support import checks

_LEVELS = 2**24


class Random(Agent):
    """Any move, each as likely as the next."""

    steers_many_seats = True

    def __init__(self, env: Env, seed: int | None = None) -> None:
        self._seed: int | np.random.Generator | None = None if seed is None else checks.seed(seed)
        super().__init__(env)

    def _attach(self, env: Env) -> None:
        super()._attach(env)
        self._streams = SeatStreams(self.team)

    def seed(self, seeds: Sequence[int], boards: Sequence[int] | None = None) -> None:
        if boards is not None:
            self._have_generators(self.batch.count)
        self._streams.seed(seeds, boards)

    def _have_generators(self, count: int) -> None:
        if count != len(self._streams.generators):
            # Not sooner: without a seed, all copies of the agent would play alike.
            self._seed = source = np.random.default_rng(self._seed)
            self._streams.seed(source.integers(2**63, size=count).tolist())

    def act(self, observations: ArrayLike, count: int) -> np.ndarray:
        (boards, seats, *_), generators = self.roster_of(observations), self.batch.count
        if len(boards) != count:  # any other batch: each row counts as a board
            boards, seats, generators = np.arange(count), np.zeros(count, np.int64), count
        self._have_generators(generators)
        space = self.batch.game.action_space
        choices = int(space.n) if self.batch.is_discrete else _LEVELS
        draws = self._streams.draw(boards, seats, choices, math.prod(space.shape))
        if self.batch.is_discrete:
            return draws[:, 0]
        return (space.low + (space.high - space.low) * draws / _LEVELS).astype(space.dtype)

    def compile(self) -> Callable:
        return drawing_kernel()
