"""A function, class or object that is given in Python."""

import pickle
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace
from typing import ClassVar, Self

from snake_agents.sources.agent_options import AgentOptions, options_of
from snake_agents.sources.calling import how_to_call, method_of, name_of
from snake_agents.sources.source import AgentLike, AgentSource, LoadedAgent
from snake_agents.storage.bundle import Packed, pack_code
from snake_agents.support.files import digest_of
from snake_agents.support.options import Options
from snake_env.user_files.opened_files import OpenedFiles
from snake_env.user_files.packing import package_files, reference_to


@dataclass(frozen=True, eq=False)
class ObjectSource(AgentSource):
    agent: AgentLike
    #: Found at once, since a function leaves its globals behind when it goes to another process.
    own_options: AgentOptions

    is_hand_written: ClassVar[bool] = True
    is_text: ClassVar[bool] = False

    @classmethod
    def parse(cls, agent: AgentLike, env_id: str) -> Self | None:
        if isinstance(agent, ModuleType) and not hasattr(agent, "act"):
            return None
        if not (callable(agent) or method_of(agent)):
            return None
        return cls(env_id, name_of(agent), agent, options_of(agent))

    def load(self, options: Options) -> LoadedAgent:
        fixed, defaults = self.own_options
        return LoadedAgent(*how_to_call(self.agent), defaults | options | fixed, True)

    def default_options(self) -> Options:
        return self.own_options.defaults

    def files(self, options: Options, opened: OpenedFiles | None = None) -> Packed:
        code: object = self.agent
        own = self.own_options.defaults | self.own_options.fixed
        if own and reference_to(code) is None:  # a pickle would leave a global behind
            code = SimpleNamespace(__name__=self.name, agent=self.agent, OPTIONS=own)
        try:
            return pack_code(code, opened)
        except (pickle.PicklingError, TypeError):  # it can still play
            return Packed(f"<{type(self.agent).__name__}>", {})

    def digest(self, options: Options) -> str:
        package = package_files(getattr(self.agent, "__module__", "__main__"))
        return digest_of(self.files(options).files | package)[:16]
