"""Two agents against each other, on many seeds, with the sides swapped."""

from typing import NamedTuple

import numpy as np

from snake_agents.evaluation.config import config_for, describe_config
from snake_agents.evaluation.episodes import check_episodes
from snake_agents.evaluation.report import interval_of
from snake_agents.play.failures import Failure
from snake_agents.play.games import failures_in, rollouts
from snake_agents.play.rollout import Rollout
from snake_agents.play.seeds import episode_seeds
from snake_agents.sources.parse import parse_agent
from snake_agents.sources.source import AgentLike
from snake_agents.support.tables import Note, Part, Table, decimals_for, shown_as_tables
from snake_agents.support.trust import trusting
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.registry import game_type, make_game
from snake_env.support import checks

_POINTS = 200


@shown_as_tables
class Duel(NamedTuple):
    """What `duel` returns.

    A share is the first agent's part of both sides' cells or scores, or a half if both have none.
    """

    #: The steps after which shares were noted, the last included.
    steps: np.ndarray
    #: By seed, by the side that the first agent had, and by step.
    shares: np.ndarray
    #: At the end: by seed, side and agent.
    standings: np.ndarray
    #: What `env.reset(seed=...)` takes to repeat each start.
    seeds: np.ndarray
    board: str
    #: For each agent, the games that it forfeited under a guard.
    failures: tuple[list[Failure], list[Failure]]
    #: The two agents' names.
    agents: tuple[str, str]
    #: What `standings` counts: "cells" or "score".
    standing: str

    @property
    def title(self) -> str:
        return f"{self.board}, {len(self.seeds)} seeds from both sides"

    @property
    def share(self) -> float:
        """The first agent's mean share at the end of a game."""
        return float(self.shares[..., -1].mean())

    @property
    def interval(self) -> tuple[float, float] | None:
        """Student's 95% interval for `share`, cut at 0 and 1. A seed's two games are one sample."""
        interval = interval_of(self.shares[..., -1].mean(axis=1))
        if interval is None:
            return None
        return max(interval[0], 0.0), min(interval[1], 1.0)

    @property
    def winner(self) -> int | None:
        """0 or 1, or None if the interval holds a half."""
        low, high = self.interval or (0, 1)
        if low > 0.5:
            return 0
        return 1 if high < 0.5 else None

    def tables(self) -> list[Part]:
        """Each agent's mean standing and share, the verdict, and the first forfeits."""
        means = self.standings.mean(axis=(0, 1))
        decimals, rows = decimals_for(means), []
        for side, name in enumerate(self.agents):
            shares = np.array([self.share, *(self.interval or ())])
            share, *ends = 1 - shares if side else shares
            interval = " to ".join(f"{end:.1%}" for end in sorted(ends))
            rows.append((name, f"{means[side]:.{decimals}f}", f"{share:.1%}", interval))
        numbers = (f"{self.standing} at the end", "share", "95%")
        verdict = "too close to call" if self.winner is None else f"{self.agents[self.winner]} wins"
        games = 2 * len(self.seeds)
        forfeits = [
            Note(f"{name} forfeited {len(own)} of {games} games: {own[0]}", own[0].traceback)
            for name, own in zip(self.agents, self.failures, strict=True)
            if own
        ]
        table = Table(self.title, ("agent", *numbers), rows, numbers, [f"Verdict: {verdict}"])
        return [table, *forfeits]


def duel(
    first: AgentLike,
    second: AgentLike,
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
        sources = [parse_agent(agent, env_id, move_timeout) for agent in (first, second)]
        options = getattr(game_type(env_id), "duel_options", {}) | options
        options = config_for(env_id, sources, options, open_seats=True)
        game = make_game(env_id, **options)
        if not isinstance(game, MultiplayerGame) or game.seats % 2:
            raise checks.BadValue(
                f"a duel needs an even number of seats; {env_id} has {game.seats}"
            )
        steps = np.unique(np.linspace(0, game.step_limit, _POINTS + 1).astype(int))
        shares, standings = np.zeros((seeds, 2, len(steps))), np.zeros((seeds, 2, 2), np.int64)
        failed: dict[tuple[int, int], list[Failure | None]] = {}
        for side in range(2):
            seats = [range(side, game.seats, 2), range(1 - side, game.seats, 2)]
            sides = list(zip(sources, seats, strict=True))
            for part, rollout in rollouts(sides, options, seed, range(seeds)):
                shares[part, side], standings[part, side] = _play(rollout, seats, steps)
                for number, of_both in zip(part, failures_in(rollout, part), strict=True):
                    failed[side, number] = of_both
    of_first, of_second = (list(filter(None, own)) for own in zip(*failed.values(), strict=True))
    starts, board = episode_seeds(seed, range(seeds))[:, 0], describe_config(env_id, options)
    names = sources[0].name, sources[1].name
    return Duel(
        steps, shares, standings, starts, board, (of_first, of_second), names, game.standing
    )


def _play(rollout: Rollout, seats: list[range], steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Play the games. Returns, by board, the shares after `steps` and both final standings."""
    shares, (first, second) = np.zeros((rollout.batch.count, len(steps))), rollout.sides

    def note_shares(point: int) -> np.ndarray:
        """Fills in the shares from this point on, in case the games end here."""
        standings = rollout.batch.standings()[:, seats].sum(axis=2)
        total = standings.sum(axis=1)
        shares[:, point:] = np.where(total, standings[:, 0] / total.clip(1), 0.5)[:, None]
        return standings

    note_shares(0)
    point = 1
    for made in rollout.steps():
        if first.failures or second.failures:
            break
        if made == steps[point]:
            note_shares(point)
            point += 1
    standings = note_shares(point)
    if first.failures:
        shares[:, point:] = 0.5 if second.failures else 0
    elif second.failures:
        shares[:, point:] = 1
    return shares, standings
