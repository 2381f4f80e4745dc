"""The agents by game and name."""

import inspect
import pkgutil
from typing import Any

from snake_agents.agent import Agent, batch_of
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
    },
}


def agent_type(name: str, game: str) -> type[Agent]:
    return pkgutil.resolve_name(AGENTS[game][checks.choice("the agent", name, AGENTS[game])])


def agent_options(name: str, game: str) -> dict[str, Any]:
    """Each option of an agent, with its default."""
    _, *options = inspect.signature(agent_type(name, game)).parameters.values()
    return {option.name: option.default for option in options}


def make(name: str, env: Any, **options: Any) -> Agent:
    """The agent `name` for `env`: one env, a native vector env or a native SB3 VecEnv."""
    game = batch_of(env).game.name
    checks.known_options(f"the agent {name}", options, agent_options(name, game))
    return agent_type(name, game)(env, **options)
