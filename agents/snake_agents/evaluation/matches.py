"""Agents against each other, with the seats rotated."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from snake_agents.base.opponents import Controller
from snake_agents.evaluation.episodes import (
    as_it_began,
    boards_at_once,
    check_episodes,
    episode_seeds,
)
from snake_env.engine import checks
from snake_env.engine.batch import Batch
from snake_env.engine.game import MultiplayerGame
from snake_env.engine.registry import make_game


class Match(NamedTuple):
    """Each array has a row for each episode, and a column for each agent."""

    #: In the colony game, its cells at the end.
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
    if not isinstance(game, MultiplayerGame) or len(agents) != game.seats:
        players = game.seats if isinstance(game, MultiplayerGame) else 1
        raise ValueError(f"a match needs a game of {len(agents)} players; {env_id} has {players}")
    scores = np.zeros((episodes, game.seats), np.int64)
    counts = np.zeros((len(game.causes), *scores.shape), np.int64)
    for shift in range(game.seats):
        seats = (np.arange(game.seats) + shift) % game.seats
        sides = list(zip(agents, seats[:, None].tolist(), strict=True))
        for numbers, batch in deal_games(game, sides, seed, range(shift, episodes, game.seats)):
            everyone = batch.game.team(batch, range(game.seats), with_dead=True)
            while (playing := ~batch.ended()).any():
                batch.step_steered()
                causes, roster = everyone.survey()[1].causes, everyone.roster
                where = (causes, numbers[roster.boards], (roster.seats - shift) % game.seats)
                np.add.at(counts, where, playing[roster.boards])
            scores[numbers] = game.standings(batch.world.boards)[:, seats]
    by_cause = {
        cause: counts[code] for code, cause in enumerate(game.causes) if cause not in ("", "time")
    }
    return Match(
        scores, by_cause, np.add.outer(np.arange(episodes), np.arange(game.seats)) % game.seats
    )


def deal_games(
    game: MultiplayerGame, sides: Sequence[tuple[Any, Sequence[int]]], seed: int, numbers: range
) -> Iterator[tuple[np.ndarray, Batch]]:
    """These episodes, a batch at a time, with each agent in its seats."""
    # A user's object that learns would carry one board's lessons to the others.
    learns = any(hasattr(agent, "learn_from") for agent, _ in sides)
    size = 1 if learns else boards_at_once(game)
    for first in range(0, len(numbers), size):
        part = numbers[first : first + size]
        batch = Batch(game.with_open_seats(), len(part))
        controller = [Controller(as_it_began(agent), batch, seats) for agent, seats in sides]
        batch.opponents = [*controller, *batch.opponents]
        batch.reset(episode_seeds(seed, part)[:, 0].tolist())
        yield np.array(part), batch
