"""For an agent that plays in a working folder of its own, where relative paths mean other files."""

import dataclasses
import os
from os.path import isfile  # unlike Path.is_file, it takes text that is too long for a name
from pathlib import Path

from snake_agents.sources.code import CodeSource
from snake_agents.sources.parse import map_opponents, parse_opponent
from snake_agents.sources.source import AgentLike
from snake_agents.support.options import Options
from snake_env.user_files.references import is_reference, split_reference


def with_whole_paths(options: Options, env_id: str) -> Options:
    """The game's options, with each file that they name given by its absolute path."""

    def opponent(agent: AgentLike) -> AgentLike:
        source = parse_opponent(agent, env_id)
        if isinstance(source, CodeSource) and source.path:
            return dataclasses.replace(
                source, name=str(source.location), path=source.path.absolute()
            )
        is_saved = source and source.path and not source.is_hand_written
        return str(source.location) if source and is_saved else agent

    return {
        key: map_opponents(opponent, value) if key == "opponents" else _whole(value)
        for key, value in options.items()
    }


def _whole(value: object) -> object:
    if type(value) in (list, tuple):
        return type(value)(map(_whole, value))  # type: ignore[call-arg, call-overload]
    if isinstance(value, dict):
        return {key: _whole(entry) for key, entry in value.items()}
    if isinstance(value, str | os.PathLike):
        text = os.fspath(value)
        file = split_reference(text)[0] if is_reference(text) else text
        if file and isfile(file) and not text.startswith("~"):  # noqa: PTH113
            return str(Path(text).absolute())
    return value
