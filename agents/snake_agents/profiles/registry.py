"""Finds each game's profile, and makes its agents by name."""

import functools
import inspect
import pkgutil
from importlib.metadata import entry_points
from typing import TYPE_CHECKING

from snake_agents.base.server import Server
from snake_agents.core.agent import Agent, Env, SeatEnv, batch_of
from snake_agents.kit.fuzzy_planner import FuzzyPlanner
from snake_agents.profiles.profile import GameProfile
from snake_env.engine.game import Game
from snake_env.engine.registry import GAMES, game_type
from snake_env.support import checks

if TYPE_CHECKING:
    from pettingzoo import ParallelEnv

#: Agents for every game that are too slow to join a ranking unasked. Each is imported when named.
_ONLY_BY_NAME = {"mcts": "snake_agents.planning.agent:Mcts"}


def profile_of(game: str | Game | type[Game]) -> GameProfile:
    """The profile of a game, which may also be given by its ID or short name."""
    return _profile((game_type(game) if isinstance(game, str) else game).name)


@functools.cache
def _profile(name: str) -> GameProfile:
    for entry in entry_points(group="snake_agents.games", name=name):
        return entry.load()
    return GameProfile()


def is_built_in(agent: object, env_id: str) -> bool:
    """Whether it is the name of one of the game's agents, with or without options."""
    return isinstance(agent, str) and agent.partition(":")[0] in agent_names(env_id)


def agent_names(game: str | Game | type[Game]) -> list[str]:
    """The agents of a game's profile, and then those that play only when they are named."""
    return list({**profile_of(game).agents, **_ONLY_BY_NAME})


def agent_type(game: str | Game | type[Game], name: str) -> type[Agent]:
    checks.choice("the agent", name, agent_names(game))
    return profile_of(game).agents.get(name) or pkgutil.resolve_name(_ONLY_BY_NAME[name])


def agent_options(agent: type[Agent]) -> dict[str, object]:
    """Each option of an agent, with its default."""
    if issubclass(agent, FuzzyPlanner):
        return agent.defaults._asdict()
    _, *options = inspect.signature(agent).parameters.values()
    return {option.name: option.default for option in options}


def make(name: str, env: "Env | ParallelEnv", seat: int | None = None, **options: object) -> Agent:
    """Make the built-in agent `name`, such as "astar", to play `env`. `snake list` has the names.

    `env` comes from `gym.make`, `gym.make_vec` or `snake_env.sb3.make_vec_env`. For a PettingZoo
    env, `seat` says which player the agent is. `options` are the agent's own.
    """
    if team_in := getattr(getattr(env, "unwrapped", None), "team_in", None):
        env = SeatEnv(team_in(seat))
    elif seat is not None:
        raise checks.BadValue("seat is for a parallel env; in any other, the agent plays seat 0")
    agent = agent_type(batch_of(env).game, name)
    checks.known_options(f"the agent {name}", options, agent_options(agent))
    return agent(env, **options)


def servers() -> dict[str, Server]:
    """The server of each game that has one, by the game's name."""
    found = {game.name: profile_of(game.name).server for game in GAMES.values()}
    return {name: server for name, server in found.items() if server}
