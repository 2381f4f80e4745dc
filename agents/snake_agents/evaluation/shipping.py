"""Carries agents and options to workers on other machines, which share no disk."""

import contextlib
import dataclasses
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from snake_agents.base.files import Files, write_files
from snake_agents.base.guard import Guarded
from snake_agents.base.holding import copy_of
from snake_agents.base.runs import names_object
from snake_agents.base.specs import Options, is_named, names_code, resolve_agent
from snake_agents.base.trust import trusting
from snake_env.engine.game import AGENT_OPTIONS
from snake_env.engine.packing import pack
from snake_env.engine.registry import make_game


@dataclasses.dataclass(frozen=True)
class _Copy:
    #: The path or reference to open, from the folder that holds the files.
    name: str
    files: Files


class Parcel(NamedTuple):
    agents: list[object]
    options: Options
    is_far: bool

    @classmethod
    def of(
        cls, env_id: str, agents: Sequence[object], options: Options, is_far: bool = True
    ) -> Self:
        """Unless the worker `is_far`, it reads the files where they are."""
        if not is_far:
            return cls(list(agents), options, False)

        def copied(item: object) -> object:
            if not isinstance(item, str | os.PathLike) or is_named(item, env_id):
                return item
            if names_code(item):
                return _Copy(*pack(os.fspath(item)))
            # The worker trusts all that it gets, so what is missing or refused here stops here.
            resolve_agent(item, env_id, options)
            return _Copy(*copy_of(Path(item)))

        game, sent = make_game(env_id, **options), {}
        checked, loaded = game.options(), vars(game.config)
        for key, value in options.items():
            if key == "opponents":
                sent[key] = _each(copied, value)
            elif key in AGENT_OPTIONS:
                is_code = names_code(value) or callable(value)
                sent[key] = _Copy(*pack(value)) if is_code else value
            else:  # what was read from a file goes as its text, and a function as itself
                sent[key] = loaded[key] if names_object(checked[key]) else checked[key]
        return cls([_each(copied, it) for it in agents], sent, True)

    @contextlib.contextmanager
    def opened(self) -> Iterator[tuple[list[object], Options]]:
        if not self.is_far:
            yield self.agents, self.options
            return
        with tempfile.TemporaryDirectory() as root, trusting():

            def written(item: object) -> object:
                if not isinstance(item, _Copy):
                    return item
                write_files(folder := Path(tempfile.mkdtemp(dir=root)), item.files)
                return str(folder / item.name) if item.files else item.name

            options = {
                key: _each(written, it) if key in ("opponents", *AGENT_OPTIONS) else it
                for key, it in self.options.items()
            }
            yield [_each(written, it) for it in self.agents], options


def _each(change: Callable[[object], object], value: object) -> object:
    """Reaches into lists and under guards."""
    if isinstance(value, list | tuple):
        return [_each(change, it) for it in value]
    if isinstance(value, Guarded):
        return dataclasses.replace(value, agent=change(value.agent))
    return change(value)
