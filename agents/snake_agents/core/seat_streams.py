"""Random streams with which an agent plays each of its seats as a separate agent would."""

from collections.abc import Iterable

import numpy as np

from snake_env.engine.rng import RNG, states_from
from snake_env.support import checks
from snake_env.teams.team import Team


class SeatStreams:
    """A random generator for each board and each of a team's seats."""

    def __init__(self, team: Team | None) -> None:
        self.seats = [0] if team is None else team.seats
        #: By seat, its column in an array that has one for each of the team's seats.
        self.columns = np.zeros(max(self.seats) + 1, np.int64)
        self.columns[self.seats] = range(len(self.seats))
        self.generators = np.zeros((0, len(self.seats)), RNG)

    def seed(self, seeds: Iterable[int], boards: Iterable[int] | None = None) -> None:
        """Seed these boards, or else one for each seed. Each seat derives a stream of its own."""
        salts = [(self.seats[0] + 1) ^ (seat + 1) for seat in self.seats]
        states = states_from(seed ^ salt for seed in map(checks.seed, seeds) for salt in salts)
        generators = states.view(RNG).reshape(-1, len(salts))
        if boards is None:
            self.generators = generators
        else:
            self.generators[list(boards)] = generators
