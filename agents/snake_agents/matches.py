"""Agents against each other, with the seats rotated."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from snake_agents.evaluation import check_episodes, episode_seeds
from snake_agents.opponents import Seated
from snake_env.core import checks
from snake_env.core.batch import Batch
from snake_env.core.game import SeatedGame
from snake_env.core.registry import make_game

_BATCH = 256


class Match(NamedTuple):
    """Each array has a row for each episode, and a column for each agent."""

    scores: np.ndarray
    #: By cause, how often it died of that, or won.
    counts: dict[str, np.ndarray]
    seats: np.ndarray


def match(
    agents: Sequence[Any], env_id: str, episodes: int = 100, seed: int = 0, **options: Any
) -> Match:
    """Play whole games with one agent a seat. In episode i, agent a has seat (a + i) % seats."""
    episodes, seed = check_episodes(episodes), checks.seed(seed)
    game = make_game(env_id, **options)
    if not isinstance(game, SeatedGame) or len(agents) != game.seats:
        players = game.seats if isinstance(game, SeatedGame) else 1
        raise ValueError(f"a match needs a game of {len(agents)} players; {env_id} has {players}")
    scores = np.zeros((episodes, game.seats), np.int64)
    counts = np.zeros((len(game.causes), *scores.shape), np.int64)
    for shift in range(game.seats):
        seats = (np.arange(game.seats) + shift) % game.seats
        for first in range(shift, episodes, game.seats * _BATCH):
            numbers = np.arange(first, episodes, game.seats)[:_BATCH]
            batch = Batch(game.with_open_seats(), len(numbers))
            batch.opponents = [
                Seated(agent, batch, [seat])
                for agent, seat in zip(agents, seats.tolist(), strict=True)
            ]
            batch.reset(episode_seeds(seed, numbers.tolist())[:, 0].tolist())
            while (playing := ~batch.ended()).any():
                batch.step_steered()
                outcome = game.seat_outcomes(batch.world.boards)
                causes = outcome.causes[:, seats] * playing[:, None]
                boards, players = causes.nonzero()
                counts[causes[boards, players], numbers[boards], players] += 1
            scores[numbers] = outcome.info.score[:, seats]
    by_cause = {
        cause: counts[code] for code, cause in enumerate(game.causes) if cause not in ("", "time")
    }
    return Match(
        scores, by_cause, np.add.outer(np.arange(episodes), np.arange(game.seats)) % game.seats
    )
