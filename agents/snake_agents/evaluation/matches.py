"""Agents against each other, with the seats rotated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snake_agents.evaluation.config import config_for, describe_config
from snake_agents.evaluation.episodes import check_episodes
from snake_agents.evaluation.report import interval_of
from snake_agents.play import failures
from snake_agents.play.failures import Failure
from snake_agents.play.games import failures_in, game_for, rollouts
from snake_agents.play.rollout import Rollout, one_a_seat
from snake_agents.play.seeds import episode_seeds
from snake_agents.sources.parse import parse_agent
from snake_agents.sources.source import AgentLike
from snake_agents.support.tables import Note, Part, Table, decimals_for, margin, shown_as_tables
from snake_agents.support.trust import trusting
from snake_env.support import checks
from snake_env.teams.team import everyone_in


@shown_as_tables
class Match(NamedTuple):
    """What `match` returns. Each array has a row for each episode, and a column for each agent."""

    #: In the colony game, its cells at the end.
    scores: np.ndarray
    #: By cause, how often it died of that, or won; under a guard, also whether it failed.
    counts: dict[str, np.ndarray]
    #: The seat that it had.
    seats: np.ndarray
    #: What `env.reset(seed=...)` takes to repeat each episode.
    seeds: np.ndarray
    board: str
    #: For each agent, its first failure under a guard.
    failures: list[Failure | None]
    #: The agents' names.
    agents: list[str]

    def tables(self) -> list[Part]:
        """Each agent's mean score and its mean counts, and the first failures."""
        decimals = decimals_for(self.scores.mean(axis=0))
        counts = {cause: count for cause, count in self.counts.items() if count.any()}
        rows = [
            (
                name,
                f"{self.scores[:, agent].mean():.{decimals}f}",
                margin(interval_of(self.scores[:, agent]), decimals),
                *(f"{count[:, agent].mean():.2f}" for count in counts.values()),
            )
            for agent, name in enumerate(self.agents)
        ]
        title = f"{self.board}, means of {len(self.seeds)} games"
        numbers = ("score", "95%", *counts)
        notes = [
            Note(f"{name}: {failure}", failure.traceback)
            for name, failure in zip(self.agents, self.failures, strict=True)
            if failure
        ]
        return [Table(title, ("agent", *numbers), rows, numbers), *notes]


def match(
    agents: Sequence[AgentLike],
    env_id: str,
    episodes: int = 100,
    seed: int = 0,
    *,
    move_timeout: float | None = None,
    trust: bool = False,
    **options: object,
) -> Match:
    """Play whole games of `env_id`, with one of `agents` in each seat, and return their scores.

    The seats rotate: in episode i, agent a has seat (a + i) % seats. The agents, `move_timeout`,
    `trust` and the game's `options` are as in `evaluate`.
    """
    episodes, seed, count = check_episodes(episodes), checks.seed(seed), len(agents)
    seats = np.add.outer(np.arange(episodes), np.arange(count)) % max(count, 1)
    with trusting(trust):
        sources = [parse_agent(agent, env_id, move_timeout) for agent in agents]
        options = config_for(env_id, sources, options, open_seats=True)
        game = game_for(env_id, count, options)
        causes = [cause for cause in game.causes if cause not in ("", "time")]
        has_guard = any(source.move_timeout for source in sources)
        counted = [*causes, *failures.CAUSES] if has_guard else causes
        scores, counts = np.zeros_like(seats), {cause: np.zeros_like(seats) for cause in counted}
        failed: dict[int, list[Failure | None]] = {}
        for shift in range(min(count, episodes)):
            seat_of_agent, numbers = seats[shift], range(shift, episodes, count)
            by_seat = [sources[(seat - shift) % count] for seat in range(count)]
            for part, rollout in rollouts(one_a_seat(by_seat), options, seed, numbers):
                tally = _run_counting_causes(rollout)
                scores[part] = rollout.batch.standings()[:, seat_of_agent]
                for cause in causes:
                    counts[cause][part] = tally[game.causes.index(cause)][:, seat_of_agent]
                for number, of_seats in zip(part, failures_in(rollout, part), strict=True):
                    failed[number] = [of_seats[seat] for seat in seat_of_agent]
    first_failures: list[Failure | None] = [None] * count
    for number in sorted(failed):
        for agent, failure in enumerate(failed[number]):
            if failure:
                counts[failure.cause][number, agent] = 1
                first_failures[agent] = first_failures[agent] or failure
    seeds = episode_seeds(seed, range(episodes))[:, 0]
    board, names = describe_config(env_id, options), [source.name for source in sources]
    return Match(scores, counts, seats, seeds, board, first_failures, names)


def _run_counting_causes(rollout: Rollout) -> np.ndarray:
    """Play the games. Returns how often a seat's players died or won, by cause, board and seat."""
    batch, everyone = rollout.batch, everyone_in(rollout.batch)
    tally = np.zeros((len(batch.game.causes), batch.count, batch.game.seats), np.int64)
    was_playing = ~batch.ended()
    for _ in rollout.steps():
        roster = everyone.list_players()
        places = everyone.outcome().causes, roster.boards, roster.seats
        np.add.at(tally, places, was_playing[roster.boards])
        was_playing = ~batch.ended()
    return tally
