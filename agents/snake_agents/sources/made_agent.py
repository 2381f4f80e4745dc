"""An `Agent` that exists already, such as `snake_agents.make` returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self

from snake_agents.core.agent import Agent, Env
from snake_agents.sources.source import AgentLike, AgentSource, LoadedAgent
from snake_agents.storage.bundle import Packed, pack_code
from snake_agents.support.options import Options
from snake_env.user_files.opened_files import OpenedFiles


@dataclass(frozen=True, eq=False)
class MadeSource(AgentSource):
    #: Makes its twin for another env. The agent's own env is left alone.
    make: Callable[[Env], Agent]

    is_text: ClassVar[bool] = False

    @classmethod
    def parse(cls, agent: AgentLike, env_id: str) -> Self | None:
        if not isinstance(agent, Agent):
            return None
        return cls(env_id, type(agent).__name__, agent.remade_for)

    def load(self, options: Options) -> LoadedAgent:
        return LoadedAgent(self.make, "batch", options)

    def files(self, options: Options, opened: OpenedFiles | None = None) -> Packed:
        return pack_code(getattr(self.make, "__self__", self.make))
