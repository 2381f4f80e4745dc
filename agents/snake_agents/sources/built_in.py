"""A game's built-in agent, by name: "astar", or with options, "astar:heuristic=euclidean"."""

import functools
from dataclasses import dataclass
from os.path import exists  # unlike Path.exists, it takes text that is too long for a name
from typing import Self

from snake_agents.profiles import registry
from snake_agents.sources.source import AgentLike, AgentSource, LoadedAgent
from snake_agents.support.options import Options, parse_agent_options
from snake_env.support.waits import notice


@dataclass(frozen=True, eq=False)
class BuiltInSource(AgentSource):
    @classmethod
    def parse(cls, agent: AgentLike, env_id: str) -> Self | None:
        if not (isinstance(agent, str) and registry.is_built_in(agent, env_id)):
            return None
        if exists(agent):  # noqa: PTH110
            notice(f"{agent} is the built-in agent; for what is saved here, write ./{agent}")
        return cls(env_id, agent)

    def load(self, options: Options) -> LoadedAgent:
        name, _, settings = self.name.partition(":")
        make = functools.partial(registry.make, name, **parse_agent_options(settings))
        return LoadedAgent(make, "batch", options)

    def runs_user_code(self) -> bool:
        return False
