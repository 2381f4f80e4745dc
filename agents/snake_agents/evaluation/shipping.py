"""Carries agents and options to workers on other machines, which share no disk."""

import contextlib
import dataclasses
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from snake_agents.play.data_files import files_with_data
from snake_agents.sources.code import CodeSource
from snake_agents.sources.parse import map_opponents, parse_agent, parse_opponent
from snake_agents.sources.source import AgentLike, AgentSource
from snake_agents.storage.bundle import Packed, pack_code
from snake_agents.storage.runs import names_object
from snake_agents.support.files import write_files
from snake_agents.support.options import Options
from snake_agents.support.trust import trusting
from snake_env.engine.game import AGENT_OPTIONS
from snake_env.engine.registry import game_type, make_game
from snake_env.user_files.opened_files import OpenedFiles
from snake_env.user_files.references import is_reference


def with_files_read(env_id: str, options: Options) -> Options:
    """The options with the text of the files that they name, so that no task reads those again."""
    if keys := options.keys() & game_type(env_id).file_options:
        config = make_game(env_id, **options).config
        return options | {key: getattr(config, key) for key in keys}
    return options


@dataclasses.dataclass(frozen=True, eq=False)
class _PackedAgent:
    packed: Packed
    source: AgentSource


class Payload(NamedTuple):
    """Agents and a game's options, for a worker. For a remote one, their files go with them."""

    env_id: str
    agents: Sequence[AgentSource | _PackedAgent]
    options: Options
    is_remote: bool

    @classmethod
    def of(
        cls, sources: Sequence[AgentSource], options: Options, is_remote: bool, plays: bool = False
    ) -> Self:
        """To find the data that a file reads, it is loaded and, if it `plays`, makes some moves."""
        env_id = sources[0].env_id
        if not is_remote:
            return cls(env_id, sources, options, False)

        def packed(source: AgentSource) -> AgentSource | _PackedAgent:
            if isinstance(source, CodeSource) and source.path:
                return _PackedAgent(files_with_data(source, options, plays), source)
            if source.is_text and (found := source.files(options)).files:
                return _PackedAgent(found, source)
            return source

        def packed_opponent(opponent: AgentLike) -> AgentLike | _PackedAgent:
            source = parse_opponent(opponent, env_id)
            return made if source and (made := packed(source)) is not source else opponent

        with OpenedFiles() as opened:
            game = make_game(env_id, **options)
        checked, loaded, sent = game.options(), vars(game.config), Options()
        for key, value in options.items():
            if key == "opponents":
                sent[key] = map_opponents(packed_opponent, value)
            elif key in AGENT_OPTIONS:
                value = os.fspath(value) if isinstance(value, os.PathLike) else value
                is_code = is_reference(value) or callable(value)
                sent[key] = pack_code(value, opened) if is_code else value
            else:  # what was read from a file goes as its text, and a function as itself
                sent[key] = loaded[key] if names_object(checked[key]) else checked[key]
        return cls(env_id, list(map(packed, sources)), sent, True)

    @contextlib.contextmanager
    def opened(self) -> Iterator[tuple[list[AgentSource], Options]]:
        """In the worker, yields the agents and options. A remote one trusts what was sent to it."""
        with contextlib.ExitStack() as stack:
            stack.enter_context(trusting(self.is_remote))

            def written(packed: Packed) -> str:
                if not packed.files:
                    return packed.entry
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                write_files(folder, packed.files)
                return packed.text_for(str(folder / packed.entry))

            def unpacked(agent: Any) -> Any:
                if isinstance(agent, _PackedAgent):
                    text, source = written(agent.packed), agent.source
                    moved = source.moved_to(text) or text
                    moved = parse_agent(moved, self.env_id, source.move_timeout)
                    return moved.played(source.deterministic)
                return agent

            options = {
                key: written(value) if isinstance(value, Packed) else value
                for key, value in self.options.items()
            }
            if "opponents" in options:
                options["opponents"] = map_opponents(unpacked, options["opponents"])
            yield list(map(unpacked, self.agents)), options
