"""Random streams with which an agent plays each of its seats as a separate agent would."""

import functools
from collections.abc import Callable, Iterable

import numpy as np

from snake_env.compiler.jit import kernel
from snake_env.engine.rng import RNG, below, states_from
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

    def draw(self, boards: np.ndarray, seats: np.ndarray, limit: int, count: int) -> np.ndarray:
        """For the player on each of these boards and seats, `count` whole numbers below `limit`."""
        draws = np.empty((len(boards), count), np.int64)
        drawing_kernel()(self.generators, self.columns, boards, seats, limit, draws)
        return draws


@functools.cache
def drawing_kernel() -> Callable:
    numbers = np.zeros(1, np.int64)
    return kernel(_draw, np.zeros((1, 1), RNG), numbers, numbers, numbers, 1, numbers[None])


def _draw(
    generators: np.ndarray,
    columns: np.ndarray,
    boards: np.ndarray,
    seats: np.ndarray,
    limit: int,
    draws: np.ndarray,
) -> None:
    for row in range(len(draws)):
        for part in range(draws.shape[1]):
            draws[row, part] = below(generators[boards[row], columns[seats[row]]], limit)
