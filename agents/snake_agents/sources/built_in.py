"""A game's built-in agent, by name: "astar", or with options, "astar:heuristic=euclidean"."""

import functools
from dataclasses import dataclass
from os.path import exists  # unlike Path.exists, it takes text that is too long for a name
from typing import Self

from snake_agents.profiles import registry
from snake_agents.sources.source import AgentLike, AgentSource, LoadedAgent
from snake_agents.storage.bundle import Packed, pack_code
from snake_agents.support.files import digest_of
from snake_agents.support.options import Options, parse_agent_options
from snake_env.support.checks import BadValue
from snake_env.support.waits import notice
from snake_env.user_files.opened_files import OpenedFiles
from snake_env.user_files.packing import code_files
from snake_env.user_files.references import is_reference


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
        name, settings = self._parts()
        make = functools.partial(registry.make, name, **settings)
        seen = registry.agent_type(self.env_id, name).own_observation
        return LoadedAgent(make, "batch", options, own_observation=seen)

    def files(self, options: Options, opened: OpenedFiles | None = None) -> Packed:
        """Those of the code that an option names, as in "astar:heuristic=mine.py:estimate"."""
        settings = self._parts()[1]
        keys = [key for key, value in settings.items() if is_reference(value)]
        if len(keys) > 1:
            raise BadValue(f"{self.name} can be kept or sent with only one option that names code")
        if not keys or not (packed := pack_code(settings[keys[0]], opened)).files:
            return super().files(options)
        return packed._replace(prefix=self._text_before(keys[0]))

    def digest(self, options: Options) -> str:
        files = [item for reference in self._references() for item in code_files(reference).items()]
        return digest_of(dict(files))[:16]

    def runs_user_code(self) -> bool:
        return bool(self._references())

    def _parts(self) -> tuple[str, Options]:
        name, _, settings = self.name.partition(":")
        return name, parse_agent_options(settings)

    def _text_before(self, last: str) -> str:
        """Its name and options, with the option `last` at the end and its value left off."""
        name, settings = self._parts()
        others = "".join(f"{key}={value!r}," for key, value in settings.items() if key != last)
        return f"{name}:{others}{last}="

    def _references(self) -> list[str]:
        return list(filter(is_reference, self._parts()[1].values()))
