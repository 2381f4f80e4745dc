"""The random numbers with which a policy samples its moves. Each board has a stream of its own."""

import numpy as np
from gymnasium import spaces

from snake_agents.core.seat_streams import SeatStreams
from snake_env.teams.team import Team

_LEVELS = 2**24


class Noise(SeatStreams):
    def __init__(self, team: Team | None, boards: int) -> None:
        super().__init__(team)
        self.seed(range(boards))

    def for_actions(self, space: spaces.Space, boards: np.ndarray, seats: np.ndarray) -> np.ndarray:
        """A row for each player. Continuous actions get standard normal noise.

        Discrete ones get Gumbel noise: added to logits, it makes the largest a draw from them.
        """
        shares = (self.draw(boards, seats, _LEVELS, spaces.flatdim(space)) + 0.5) / _LEVELS
        if isinstance(space, spaces.Discrete):
            return -np.log(-np.log(shares)).astype(np.float32)
        from scipy.special import ndtri  # slow to import

        return ndtri(shares).astype(np.float32)
