"""Agents against each other, with the seats rotated."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from snake_agents.base import failures
from snake_agents.base.failures import Failure
from snake_agents.base.guard import Guarded, guarded
from snake_agents.base.opponents import Controller, controllers_of, options_for
from snake_agents.base.specs import AgentSpec, Options, as_it_began, resolve_agent
from snake_agents.base.trust import trusting
from snake_agents.evaluation.boards import board_for, describe_board
from snake_agents.evaluation.episodes import boards_at_once, check_episodes, plays_alone
from snake_agents.evaluation.seeds import episode_seeds
from snake_env.engine import checks
from snake_env.engine.batch import Batch
from snake_env.engine.game import Game
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.registry import make_game
from snake_env.engine.team import everyone_in

#: Each agent with its seats.
Sides = Sequence[tuple[object, Sequence[int]]]


class Match(NamedTuple):
    """What `match` returns. Each array has a row for each episode, and a column for each agent."""

    #: In the colony game, its cells at the end.
    scores: np.ndarray
    #: By cause, how often it died of that, or won; under a guard, also whether it failed.
    counts: dict[str, np.ndarray]
    #: The seat that it had.
    seats: np.ndarray
    #: What `env.reset(seed=...)` takes to deal each episode again.
    seeds: np.ndarray
    board: str
    #: For each agent, its first failure under a guard.
    failures: list[Failure | None]


class Games(NamedTuple):
    """By game, and then by seat."""

    standings: np.ndarray
    #: A seat that has failed plays action 0 for the rest of that game.
    failures: list[list[Failure | None]]
    #: By game alone.
    steps: np.ndarray
    #: By seat alone: whether its guard stopped calling the agent.
    given_up: list[bool]
    #: By cause first: how often the seat's players died of that, or won.
    counts: dict[str, np.ndarray]


def match(
    agents: Sequence[object],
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
        options = board_for(env_id, agents, options, open_seats=True)
        game = game_for(env_id, count, options)
        agents = [guarded(it, move_timeout) for it in agents]
        has_guard = any(isinstance(it, Guarded) for it in agents)
        causes = [*_counted_causes(game), *(failures.CAUSES if has_guard else ())]
        scores, counts = np.zeros_like(seats), {cause: np.zeros_like(seats) for cause in causes}
        failed: list[list[Failure]] = [[] for _ in agents]
        for shift in range(min(count, episodes)):
            numbers, theirs = range(shift, episodes, count), seats[shift]
            by_seat = [agents[(seat - shift) % count] for seat in range(count)]
            games = play_games(by_seat, env_id, numbers, seed, options, count_causes=True)
            scores[numbers] = games.standings[:, theirs]
            for cause, by_game in games.counts.items():
                counts[cause][numbers] = by_game[:, theirs]
            for number, of_game in zip(numbers, games.failures, strict=True):
                for agent, seat in enumerate(theirs):
                    if failure := of_game[seat]:
                        counts[failure.cause][number, agent] = 1
                        failed[agent].append(failure)
    firsts = [min(it, key=lambda failure: failure.episode or 0, default=None) for it in failed]
    seeds = episode_seeds(seed, range(episodes))[:, 0]
    return Match(scores, counts, seats, seeds, describe_board(env_id, options), firsts)


def game_for(env_id: str, players: int, options: Options) -> MultiplayerGame:
    game = make_game(env_id, **options)
    if not isinstance(game, MultiplayerGame) or players != game.seats:
        raise checks.BadValue(
            f"a match needs a game of {players} players; {env_id} has {game.seats}"
        )
    return game


def _counted_causes(game: Game) -> list[str]:
    return [cause for cause in game.causes if cause not in ("", "time")]


def play_games(
    agents: Sequence[object],
    env_id: str,
    episodes: Sequence[int],
    seed: int,
    options: Options,
    count_causes: bool = False,
    until_sound: bool = False,
) -> Games:
    """Play these episodes with an agent in each seat; `until_sound`, up to one with no failure."""
    game = game_for(env_id, len(agents), options)
    standings, steps, tallies, failed = [], [], [], []
    given_up = [False] * game.seats
    sides = [(agent, [seat]) for seat, agent in enumerate(agents)]
    for numbers, batch in deal_games(game, sides, seed, episodes):
        controllers = controllers_of(batch)
        everyone = everyone_in(batch)
        tally = np.zeros((len(game.causes), batch.count, game.seats), np.int64)
        while (playing := ~batch.ended()).any() and not all(it.failures for it in controllers):
            batch.step_steered()
            if count_causes:
                causes, roster = everyone.survey()[1].causes, everyone.roster
                np.add.at(tally, (causes, roster.boards, roster.seats), playing[roster.boards])
        standings.append(game.standings(batch.world.boards))
        steps.append(batch.world.episodes["steps"].copy())
        tallies.append(tally)
        failed += failures_in(batch, numbers)
        given_up = [it.is_given_up for it in controllers]
        if until_sound and not any(failed[-1]):
            break
    by_code = np.concatenate(tallies, axis=1)
    counted = _counted_causes(game) if count_causes else ()
    counts = {cause: by_code[game.causes.index(cause)] for cause in counted}
    return Games(np.concatenate(standings), failed, np.concatenate(steps), given_up, counts)


def failures_in(batch: Batch, numbers: Sequence[int]) -> list[list[Failure | None]]:
    """By board, and by side."""
    return [
        [
            it.failures[board]._replace(episode=number) if board in it.failures else None
            for it in controllers_of(batch)
        ]
        for board, number in enumerate(numbers)
    ]


def seat_sides(game: MultiplayerGame, sides: Sides, boards: int) -> Batch:
    """A batch that has not been dealt yet, with a controller for each side, in their order."""
    batch = Batch(game.with_open_seats(), boards)
    controllers = [Controller(_judged(agent, batch.game), batch, seats) for agent, seats in sides]
    batch.opponents = [*controllers, *batch.opponents]
    return batch


def _judged(agent: object, game: Game) -> Guarded | AgentSpec:
    if isinstance(agent, Guarded | AgentSpec):
        return agent
    return as_it_began(resolve_agent(agent, game.name, options_for(agent, game)))


def deal(batch: Batch, seed: int, numbers: Sequence[int]) -> None:
    """Deal these episodes to agents that remember no others."""
    for controller in controllers_of(batch) if batch.started else ():
        controller.restart()
    batch.reset(episode_seeds(seed, numbers)[:, 0].tolist())


def deal_games(
    game: MultiplayerGame, sides: Sides, seed: int, numbers: Sequence[int]
) -> Iterator[tuple[list[int], Batch]]:
    """These episodes, a batch at a time, with each agent in its seats."""
    # A user's object that learns would carry one board's lessons to the others.
    is_alone = any(plays_alone(it) or hasattr(it, "learn_from") for it, _ in sides)
    size, batch = 1 if is_alone else boards_at_once(game), None
    try:
        for first in range(0, len(numbers), size):
            part = [int(it) for it in numbers[first : first + size]]
            if batch is None or batch.count != len(part):
                if batch is not None:
                    batch.close()
                batch = seat_sides(game, sides, len(part))
            deal(batch, seed, part)
            yield part, batch
    finally:
        if batch is not None:
            batch.close()
