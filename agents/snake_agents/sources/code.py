"""A user's code by reference: "alice.py", "bob.py:Planner" or "package.module:Name"."""

import os
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace
from typing import ClassVar, Self

from snake_agents.sources.agent_options import options_in_file
from snake_agents.sources.calling import how_to_call, main_agent_of
from snake_agents.sources.parse import parse_agent
from snake_agents.sources.source import AgentLike, AgentSource, LoadedAgent
from snake_agents.storage.bundle import Packed, pack_code
from snake_agents.support.files import digest_of
from snake_agents.support.options import Options
from snake_agents.support.random_streams import RandomStreams
from snake_env.engine.registry import make_game
from snake_env.support.checks import BadValue
from snake_env.user_files.opened_files import OpenedFiles
from snake_env.user_files.packing import code_files, file_of
from snake_env.user_files.references import is_reference, load_reference, split_reference


@dataclass(frozen=True, eq=False)
class CodeSource(AgentSource):
    is_hand_written: ClassVar[bool] = True

    @classmethod
    def parse(cls, agent: AgentLike, env_id: str) -> Self | None:
        if not isinstance(agent, str | os.PathLike) or not is_reference(text := os.fspath(agent)):
            return None
        file = split_reference(text)[0]
        is_folder = file is not None and file.is_dir()
        if is_folder or (file is None and not isinstance(agent, str)):  # a path names no module
            return None
        if file and not file.is_file():
            raise BadValue(f"there is no file {file}")
        return cls(env_id, text, path=file)

    def load(self, options: Options) -> LoadedAgent:
        """A file is run anew each time."""
        with RandomStreams() as streams:
            streams.start(0)  # for what it draws as it loads
            agent = found = load_reference(self.name)
        if isinstance(found, ModuleType):
            agent = main_agent_of(found, self.name)
        elif isinstance(found, SimpleNamespace) and hasattr(found, "agent"):  # see `ObjectSource`
            agent = found.agent
        inner = parse_agent(agent, self.env_id)
        if inner.is_text or not inner.is_hand_written:
            return inner.load(options)
        own = {key: self._located(value) for key, value in options_in_file(agent, found).items()}
        make_game(self.env_id, **options | own)
        file = self.path.resolve() if self.path else None
        return LoadedAgent(*how_to_call(agent), options | own, True, file)

    def _located(self, option: object) -> object:
        """A file that its `OPTIONS` name is looked for beside its own first."""
        if self.path and isinstance(option, str) and is_reference(option):
            named = split_reference(option)[0]
            if named and (self.path.parent / named).is_file():
                return str(self.path.resolve().parent / option)
        return option

    def files(self, options: Options, opened: OpenedFiles | None = None) -> Packed:
        """It is loaded only if `opened` is watching, to find a file that its `OPTIONS` name."""
        obs = file_of(self.load(options).options.get("obs")) if opened and self.path else None
        return pack_code(self.name, opened, [obs] if obs else [])

    def digest(self, options: Options) -> str:
        return digest_of(code_files(self.name))[:16]
