"""Finds each game's profile, and makes its agents by name."""

import functools
import inspect
from importlib.metadata import entry_points
from typing import Any

from snake_agents.base.agent import Agent, SeatEnv, batch_of
from snake_agents.base.profile import GameProfile
from snake_agents.base.server import Server
from snake_env.engine import checks
from snake_env.engine.game import Game
from snake_env.engine.registry import GAMES, game_type


def profile_of(game: str | Game | type[Game]) -> GameProfile:
    """`game` can be an ID or a short name."""
    return _profile((game_type(game) if isinstance(game, str) else game).name)


@functools.cache
def _profile(name: str) -> GameProfile:
    for entry in entry_points(group="snake_agents.games", name=name):
        return entry.load()
    return GameProfile()


def agent_options(agent: type[Agent]) -> dict[str, object]:
    """Each option of an agent, with its default."""
    _, *options = inspect.signature(agent).parameters.values()
    return {option.name: option.default for option in options}


def make(name: str, env: Any, seat: int | None = None, **options: Any) -> Agent:
    """The agent `name` for one env, a native batch of either kind, or a seat of a parallel env."""
    if hasattr(getattr(env, "unwrapped", None), "team_in"):
        env = SeatEnv(env.unwrapped.team_in(seat))
    elif seat is not None:
        raise ValueError("seat is for a parallel env; in any other, the agent plays seat 0")
    agents = profile_of(batch_of(env).game).agents
    agent = agents[checks.choice("the agent", name, agents)]
    checks.known_options(f"the agent {name}", options, agent_options(agent))
    return agent(env, **options)


def servers() -> dict[str, Server]:
    """By the name of each game that has one."""
    found = {game.name: profile_of(game.name).server for game in GAMES.values()}
    return {name: server for name, server in found.items() if server}
