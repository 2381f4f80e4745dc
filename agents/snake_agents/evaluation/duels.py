"""Two agents against each other, on many seeds, with the sides swapped."""

from typing import NamedTuple

import numpy as np

from snake_agents.base.failures import Failure
from snake_agents.base.guard import guarded
from snake_agents.base.opponents import controllers_of
from snake_agents.base.trust import trusting
from snake_agents.evaluation.boards import board_for, describe_board
from snake_agents.evaluation.episodes import check_episodes
from snake_agents.evaluation.matches import deal_games, failures_in
from snake_agents.evaluation.report import interval_of
from snake_agents.evaluation.seeds import episode_seeds
from snake_env.engine import checks
from snake_env.engine.batch import Batch
from snake_env.engine.multiplayer import MultiplayerGame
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
    #: What `env.reset(seed=...)` takes to deal each start again.
    seeds: np.ndarray
    board: str
    #: For each agent, the games that it forfeited under a guard.
    failures: tuple[list[Failure], list[Failure]]

    @property
    def share(self) -> float:
        """The first agent's mean share at the end of a game."""
        return float(self.shares[..., -1].mean())

    @property
    def interval(self) -> tuple[float, float] | None:
        """Student's 95% interval for `share`, cut at 0 and 1. A seed's two games are one sample."""
        interval = interval_of(self.shares[..., -1].mean(axis=1))
        return interval and (max(interval[0], 0.0), min(interval[1], 1.0))

    @property
    def winner(self) -> int | None:
        """0 or 1, or None if the interval holds a half."""
        low, high = self.interval or (0, 1)
        return 0 if low > 0.5 else 1 if high < 0.5 else None


def duel(
    first: object,
    second: object,
    env_id: str,
    seeds: int = 50,
    seed: int = 0,
    *,
    move_timeout: float | None = None,
    trust: bool = False,
    **options: object,
) -> Duel:
    """Set two agents against each other in the game `env_id`, and return the first one's share.

    Each of `seeds` starts is played twice, with the sides swapped. One side has the even seats, and
    the other the odd ones. The agents, `move_timeout`, `trust` and the game's `options` are as in
    `evaluate`. A guarded agent that fails forfeits that game.
    """
    seeds, seed = check_episodes(seeds, "seeds", 100_000), checks.seed(seed)
    with trusting(trust):
        options = getattr(game_type(env_id), "duel_options", {}) | options
        options = board_for(env_id, (first, second), options, open_seats=True)
        game = make_game(env_id, **options)
        if not isinstance(game, MultiplayerGame) or game.seats % 2:
            raise checks.BadValue(
                f"a duel needs an even number of seats; {env_id} has {game.seats}"
            )
        agents = [guarded(it, move_timeout) for it in (first, second)]
        steps = np.unique(np.linspace(0, game.step_limit, _POINTS + 1).astype(int))
        shares, standings = np.zeros((seeds, 2, len(steps))), np.zeros((seeds, 2, 2), np.int64)
        failed: tuple[list[Failure], list[Failure]] = ([], [])
        for side in range(2):
            seats = [range(side, game.seats, 2), range(1 - side, game.seats, 2)]
            sides = list(zip(agents, seats, strict=True))
            for numbers, batch in deal_games(game, sides, seed, range(seeds)):
                shares[numbers, side], standings[numbers, side] = _play(game, batch, seats, steps)
                for both in failures_in(batch, numbers):
                    for theirs, failure in zip(failed, both, strict=True):
                        theirs.extend([failure] if failure else [])
    dealt = episode_seeds(seed, range(seeds))[:, 0]
    return Duel(steps, shares, standings, dealt, describe_board(env_id, options), failed)


def _play(
    game: MultiplayerGame, batch: Batch, seats: list[range], steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each board, the first agent's share after these steps, and both standings at the end."""
    shares, (first, second) = np.zeros((batch.count, len(steps))), controllers_of(batch)
    for point, length in enumerate(np.diff(steps, prepend=0)):
        for _ in range(0 if batch.ended().all() else length):
            if first.failures or second.failures:
                break
            batch.step_steered()
        both = game.standings(batch.world.boards)[:, seats].sum(axis=2)
        total = both.sum(axis=1)
        shares[:, point] = np.where(total, both[:, 0] / total.clip(1), 0.5)
        if first.failures or second.failures:
            shares[:, point:] = (1 + bool(second.failures) - bool(first.failures)) / 2
            break
    return shares, both
