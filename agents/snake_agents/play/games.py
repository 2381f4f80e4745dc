"""Games in which agents have all the seats, as duels, matches and tournaments play them."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from snake_agents.play.controller import seat_options
from snake_agents.play.envs import boards_at_once, needs_own_games
from snake_agents.play.failures import Failure
from snake_agents.play.guard.guard import describe
from snake_agents.play.rollout import Rollout, Sides
from snake_agents.play.seeds import episode_seeds
from snake_agents.sources.source import AgentSource
from snake_agents.support.options import Options
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.registry import make_game
from snake_env.support import checks


def game_for(env_id: str, players: int, options: Options) -> MultiplayerGame:
    """The game with these options, which must have a seat for each player."""
    game = make_game(env_id, **options)
    if not isinstance(game, MultiplayerGame) or players != game.seats:
        raise checks.BadValue(
            f"a match needs a game of {players} players; {env_id} has {game.seats}"
        )
    return game


def rollouts(
    sides: Sides, options: Options, seed: int, numbers: Sequence[int], is_replayable: bool = False
) -> Iterator[tuple[Sequence[int], Rollout]]:
    """Yields some of the episodes `numbers`, with a rollout that has been reset for them.

    A failure in a batch would end all its games, so they come again one at a time, as do the rest.
    If the games must be `is_replayable` on one board, no hand-written agent gets a larger batch.
    """
    env_id = sides[0][0].env_id
    game = game_for(env_id, sum(len(seats) for _, seats in sides), options)
    size = boards_at_once(game)
    if any(_plays_alone(source, game, options, is_replayable) for source, _ in sides):
        size = 1
    while numbers:
        size = min(size, len(numbers))
        with closing(Rollout.of_sides(sides, game, size, options)) as rollout:
            while len(numbers) >= size:
                rollout.reset(episode_seeds(seed, numbers[:size]))
                yield numbers[:size], rollout
                if size > 1 and any(side.failures for side in rollout.sides):
                    size = 1
                    break
                numbers = numbers[size:]


def _plays_alone(
    source: AgentSource, game: MultiplayerGame, options: Options, is_replayable: bool
) -> bool:
    if not source.is_hand_written:
        return False
    if is_replayable:
        return True
    agent = describe(source, seat_options(source, game.with_open_seats(), options))
    # One object that learns would carry one board's lessons to the others.
    return agent.is_copied or (agent.takes != "batch" and needs_own_games(source))


def failures_in(rollout: Rollout, numbers: Sequence[int]) -> list[list[Failure | None]]:
    """For each of its boards, which played the episodes `numbers`, each side's failure."""
    return [
        [
            side.failures[board]._replace(episode=number) if board in side.failures else None
            for side in rollout.sides
        ]
        for board, number in enumerate(numbers)
    ]
