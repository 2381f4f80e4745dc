"""The agents by game and name."""

import inspect
import pkgutil
from typing import Any

from snake_agents.agent import Agent, Seat, batch_of
from snake_env.core import checks

AGENTS = {
    "grid": {
        "random": "snake_agents.random:Random",
        "greedy": "snake_agents.grid.greedy:Greedy",
        "dfs": "snake_agents.grid.searchers:DepthFirst",
        "bfs": "snake_agents.grid.searchers:BreadthFirst",
        "astar": "snake_agents.grid.searchers:AStar",
        "safe": "snake_agents.grid.safe:Safe",
        "zigzag": "snake_agents.grid.zigzag:Zigzag",
        "filler": "snake_agents.grid.filler:Filler",
        "patrol": "snake_agents.grid.patrol:Patrol",
        "fuzzy": "snake_agents.grid.fuzzy:Fuzzy",
        "ppo": "snake_agents.grid.policy:GridPolicy",
        "neural": "snake_agents.neural:Neural",
    },
    "arena": {
        "random": "snake_agents.random:Random",
        "counting": "snake_agents.arena.reflexes:Counting",
        "fuzzy": "snake_agents.arena.reflexes:Fuzzy",
        "hunter": "snake_agents.arena.hunter:Hunter",
        "astar": "snake_agents.arena.astar:AStar",
        "ppo": "snake_agents.policy:Policy",
        "neural": "snake_agents.neural:Neural",
    },
    "colony": {
        "random": "snake_agents.random:Random",
        "greedy": "snake_agents.colony.greedy:Greedy",
        "neural": "snake_agents.colony.neural:ColonyNeural",
    },
    "pursuit": {
        "random": "snake_agents.random:Random",
        "fuzzy": "snake_agents.pursuit.fuzzy:Fuzzy",
        "rival": "snake_agents.pursuit.fuzzy:Rival",
        "patrol": "snake_agents.pursuit.patrol:Patrol",
        "neural": "snake_agents.neural:Neural",
    },
}


def agent_type(name: str, game: str) -> type[Agent]:
    return pkgutil.resolve_name(AGENTS[game][checks.choice("the agent", name, AGENTS[game])])


def agent_options(name: str, game: str) -> dict[str, Any]:
    """Each option of an agent, with its default."""
    _, *options = inspect.signature(agent_type(name, game)).parameters.values()
    return {option.name: option.default for option in options}


def make(name: str, env: Any, seat: int | None = None, **options: Any) -> Agent:
    """The agent `name` for one env, a native batch of either kind, or a seat of a parallel env."""
    if hasattr(getattr(env, "unwrapped", None), "team_in"):
        env = Seat(env.unwrapped.team_in(seat))
    elif seat is not None:
        raise ValueError("seat is for a parallel env; in any other, the agent plays seat 0")
    game = batch_of(env).game.name
    checks.known_options(f"the agent {name}", options, agent_options(name, game))
    return agent_type(name, game)(env, **options)
