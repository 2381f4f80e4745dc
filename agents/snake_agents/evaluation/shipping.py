"""Carries agents and options to workers on other machines, which share no disk."""

import contextlib
import dataclasses
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from snake_agents.base import runs
from snake_agents.base.files import Files, write_files
from snake_agents.base.guard import Guarded
from snake_agents.base.holding import gather
from snake_agents.base.specs import Options
from snake_agents.base.trust import trusting
from snake_env.engine.registry import make_game


class Parcel(NamedTuple):
    agents: list[Any]
    options: Options
    files: Files

    @classmethod
    def of(cls, env_id: str, agents: Sequence[Any], options: Options, is_far: bool = True) -> Self:
        """Unless the worker `is_far`, it reads the files where they are."""
        if not is_far:
            return cls(list(agents), options, {})
        checked = make_game(env_id, **options).options()  # what was read from files, as text
        sent = {key: it if isinstance(it, dict) else checked[key] for key, it in options.items()}
        record: runs.Record = {"env_id": env_id, "options": sent, "recipe": {}}
        options_bare = {key: _bare(it) if key == "opponents" else it for key, it in options.items()}
        files = gather(record, options_bare)
        if "opponents" in sent:
            sent["opponents"] = _guarded_as(options["opponents"], sent["opponents"])
        held: Options = {}
        files |= gather(record | {"options": held}, options | {"opponents": _bare(agents)})
        return cls(_guarded_as(list(agents), held["opponents"]), sent, files)

    @contextlib.contextmanager
    def opened(self) -> Iterator[tuple[list[Any], Options]]:
        if not self.files:
            yield self.agents, self.options
            return
        # Nothing was packed that could not be opened where it came from.
        with tempfile.TemporaryDirectory() as folder, trusting():
            write_files(Path(folder), self.files)
            options = {key: _located(folder, it) for key, it in self.options.items()}
            yield _located(folder, self.agents), options


def _bare(agent: Any) -> Any:
    if isinstance(agent, list | tuple):
        return list(map(_bare, agent))
    return agent.agent if isinstance(agent, Guarded) else agent


def _guarded_as(original: Any, copy: Any) -> Any:
    if isinstance(original, list | tuple):
        return list(map(_guarded_as, original, copy))
    return dataclasses.replace(original, agent=copy) if isinstance(original, Guarded) else copy


def _located(folder: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_located(folder, it) for it in value]
    if isinstance(value, Guarded):
        return dataclasses.replace(value, agent=_located(folder, value.agent))
    is_held = isinstance(value, str) and value.startswith(f"{runs.HELD}/")
    return f"{folder}/{value}" if is_held else value
