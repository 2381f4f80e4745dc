"""Who sits where in a game that is to be shown."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snake_agents.evaluation.config import config_for
from snake_agents.play.failures import Failure
from snake_agents.play.games import game_for
from snake_agents.play.replay import Replay
from snake_agents.play.rollout import Sides, one_a_seat
from snake_agents.profiles.registry import profile_of
from snake_agents.sources.parse import guard_opponents, name_of, parse_agent, pool_in
from snake_agents.sources.source import AgentLike
from snake_agents.support.options import Options
from snake_env.engine.game import Game
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.registry import make_game
from snake_env.support.checks import BadValue


class Seating(NamedTuple):
    replay: Replay
    #: By seat.
    names: list[str]


def seat_agents(
    agents: Sequence[AgentLike],
    env_id: str,
    seed: int,
    options: Options,
    move_timeout: float | None = None,
    as_evaluated: bool = False,
) -> Seating:
    """The agents take the first seats, and the game's opponents the rest.

    A game for several is played as a match, which outlasts its first player. With `as_evaluated`,
    one agent plays as in `evaluate` instead.
    """
    sources = [parse_agent(agent, env_id, move_timeout) for agent in agents]
    game = make_game(env_id, **config_for(env_id, sources, options, open_seats=len(agents) > 1))
    if not 1 <= len(agents) <= game.seats:
        seats = "one seat" if game.seats == 1 else f"{game.seats} seats"
        raise BadValue(f"this {game.name} game has {seats}, and cannot take {len(agents)} agents")
    seated = _with_opponents(sources, game)
    if isinstance(game, MultiplayerGame) and not (as_evaluated and len(agents) == 1):
        built_in = game.built_in_opponent
        has_pool = any(map(pool_in, seated))
        if not has_pool and (built_in in profile_of(game).agents or built_in not in seated):
            sides = one_a_seat([parse_agent(agent, env_id, move_timeout) for agent in seated])
            return seat_sides(sides, seed, options)
        options = options | {"opponents": seated[1:]}  # only an env can seat these
    options = guard_opponents(config_for(env_id, sources[:1], options), env_id, move_timeout)
    return Seating(Replay.of_learner(sources[0], options, seed), _names_of(seated, env_id))


def seat_moves(
    env_id: str, options: Options, seed: int, moves: np.ndarray, name: str, failure: Failure | None
) -> Seating:
    """A learner's recorded moves take the first seat, and the game's opponents the rest."""
    options = {key: value for key, value in options.items() if key != "obs"}  # it may be code
    replay = Replay.of_moves(env_id, options, seed, moves, failure)
    opponents = _with_opponents([name], replay.game)[1:]
    return Seating(replay, [name, *_names_of(opponents, env_id)])


def _with_opponents(first: Sequence[AgentLike], game: Game) -> list[AgentLike]:
    others = game.opponents_by_seat() if isinstance(game, MultiplayerGame) else {}
    return [*first, *(others[seat] for seat in range(len(first), game.seats))]


def _names_of(agents: Sequence[AgentLike], env_id: str) -> list[str]:
    return [name_of(agent, env_id) for agent in agents]


def seat_sides(sides: Sides, seed: int, options: Options) -> Seating:
    """These agents take all the seats."""
    names = {seat: source.name for source, seats in sides for seat in seats}
    sources = [source for source, _ in sides]
    options = config_for(sources[0].env_id, sources, options, open_seats=True)
    game = game_for(sources[0].env_id, len(names), options)
    replay = Replay.of_sides(sides, game, options, seed)
    return Seating(replay, [names[seat] for seat in sorted(names)])
