"""Who sits where in a game that is to be shown."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from snake_agents.base.guard import Guarded, guarded, guarding_opponents
from snake_agents.base.registry import profile_of
from snake_agents.base.specs import Options
from snake_agents.evaluation.boards import board_for
from snake_agents.evaluation.matches import Sides
from snake_agents.evaluation.replays import Replay
from snake_env.engine.checks import BadValue
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.registry import make_game


class Seating(NamedTuple):
    replay: Replay
    #: By seat.
    names: list[str]


def seat_agents(
    agents: Sequence[object],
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
    game = make_game(env_id, **board_for(env_id, agents, options, open_seats=len(agents) > 1))
    if not 1 <= len(agents) <= game.seats:
        seats = "one seat" if game.seats == 1 else f"{game.seats} seats"
        raise BadValue(f"this {game.name} game has {seats}, and cannot take {len(agents)} agents")
    others = game.opponents_by_seat() if isinstance(game, MultiplayerGame) else {}
    seated = [*agents, *(others[seat] for seat in range(len(agents), game.seats))]
    if isinstance(game, MultiplayerGame) and not (as_evaluated and len(agents) == 1):
        built_in = game.built_in_opponent
        if built_in in profile_of(game).agents or built_in not in seated:
            sides = [(agent, [seat]) for seat, agent in enumerate(seated)]
            return seat_sides(sides, env_id, seed, options, move_timeout)
        options = options | {"opponents": seated[1:]}  # only the game can steer its own opponent
    options, first = guarding_opponents(options, move_timeout), guarded(agents[0], move_timeout)
    return Seating(Replay.of_episode(first, env_id, seed, options), list(map(_name_of, seated)))


def seat_sides(
    sides: Sides, env_id: str, seed: int, options: Options, move_timeout: float | None
) -> Seating:
    names = {seat: _name_of(agent) for agent, seats in sides for seat in seats}
    sides = [(guarded(agent, move_timeout), seats) for agent, seats in sides]
    return Seating(
        Replay.of_sides(sides, env_id, seed, options), [names[it] for it in sorted(names)]
    )


def _name_of(agent: object) -> str:
    if isinstance(agent, str | os.PathLike | Guarded):
        return str(agent)
    return getattr(agent, "__name__", type(agent).__name__)
