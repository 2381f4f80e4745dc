"""Two agents against each other, on many seeds, with the sides swapped."""

from typing import Any, NamedTuple

import numpy as np

from snake_agents.evaluation.episodes import check_episodes
from snake_agents.evaluation.matches import deal_games
from snake_agents.evaluation.report import interval_of
from snake_env.engine import checks
from snake_env.engine.game import MultiplayerGame
from snake_env.engine.registry import game_type, make_game

_POINTS = 200


class Duel(NamedTuple):
    """A share is the first agent's, of both sides' cells or scores; a half where both have none."""

    #: The steps after which shares were noted, the last included.
    steps: np.ndarray
    #: By seed, by the side that the first agent had, and by step.
    shares: np.ndarray
    #: At the end: by seed, side and agent.
    standings: np.ndarray

    @property
    def share(self) -> float:
        return float(self.shares[..., -1].mean())

    @property
    def interval(self) -> tuple[float, float] | None:
        """Student's 95% interval for `share`. The two games of a seed count as one sample."""
        return interval_of(self.shares[..., -1].mean(axis=1))

    @property
    def winner(self) -> int | None:
        """0 or 1, or None if the interval holds a half."""
        low, high = self.interval or (0, 1)
        return 0 if low > 0.5 else 1 if high < 0.5 else None


def duel(
    first: Any, second: Any, env_id: str, seeds: int = 50, seed: int = 0, **options: Any
) -> Duel:
    """Play each of `seeds` starts twice. A side is every other seat, and then the rest."""
    seeds, seed = check_episodes(seeds, "seeds", 100_000), checks.seed(seed)
    game = make_game(env_id, **getattr(game_type(env_id), "duel_options", {}) | options)
    if not isinstance(game, MultiplayerGame) or game.seats % 2:
        raise ValueError(f"a duel needs an even number of seats; {env_id} has {game.seats}")
    steps = np.unique(np.linspace(0, game.step_limit, _POINTS + 1).astype(int))
    shares, standings = np.zeros((seeds, 2, len(steps))), np.zeros((seeds, 2, 2), np.int64)
    for side in range(2):
        seats = [range(side, game.seats, 2), range(1 - side, game.seats, 2)]
        sides = list(zip((first, second), seats, strict=True))
        for numbers, batch in deal_games(game, sides, seed, range(seeds)):
            for point, length in enumerate(np.diff(steps, prepend=0)):
                for _ in range(0 if batch.ended().all() else length):
                    batch.step_steered()
                by_seat = game.standings(batch.world.boards)
                standings[numbers, side] = both = by_seat[:, seats].sum(axis=2)
                total = both.sum(axis=1)
                shares[numbers, side, point] = np.where(total, both[:, 0] / total.clip(1), 0.5)
    return Duel(steps, shares, standings)
