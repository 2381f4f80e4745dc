"""Digests that change when an agent or a game does, so that old results are not taken for new."""

import contextlib
import importlib.util
import json
import os
import re
import secrets
from collections.abc import Mapping
from pathlib import Path

from snake_agents.base.files import Files, digest_of, read_file
from snake_agents.base.holding import copy_of, gather
from snake_agents.base.registry import is_built_in, profile_of
from snake_agents.base.runs import Record
from snake_agents.base.specs import Options, is_address, is_named, names_code
from snake_env.engine.checks import BadInput
from snake_env.engine.packing import files_of, pack
from snake_env.engine.registry import game_type, make_game
from snake_env.engine.sources import split_reference

_QUOTED_FILE = re.compile(rb"""["']([^"'\s][^"'\n\0]{0,200}\.\w{1,12})["']""")


def path_of(agent: object, env_id: str) -> Path | None:
    """The file or folder that it names, if any."""
    if is_named(agent, env_id) or not isinstance(agent, str | os.PathLike):
        return None
    return split_reference(os.fspath(agent))[0] if names_code(agent) else Path(agent)


def version_of_agent(agent: object, env_id: str, options: Options) -> str:
    """It runs none of the agent's code, and does not depend on where the files are."""
    if is_built_in(agent, env_id):
        return ""
    if is_address(agent):  # nothing tells whether the bot there is still the same
        return secrets.token_hex(8)
    if isinstance(agent, str | os.PathLike):
        return _digest(_code(os.fspath(agent)) if names_code(agent) else copy_of(Path(agent))[1])
    record = Record(env_id=env_id, options={}, recipe={})
    packed = gather(record, options | {"opponents": agent})
    return _digest(packed | _package(getattr(agent, "__module__", "__main__")))


def version_of_board(env_id: str, options: Options) -> str:
    """It covers the options, and the code of the game and of its built-in agents."""
    checked = make_game(env_id, **options).options()
    parts = [{"": json.dumps([env_id, checked], sort_keys=True).encode()}]
    parts += _code_in(options)
    kinds = [game_type(env_id), *profile_of(env_id).agents.values()]
    parts += map(_package, sorted({it.__module__.partition(".")[0] for it in kinds}))
    return _digest({str(place): _digest(it).encode() for place, it in enumerate(parts)})


def _code_in(option: object) -> list[Files]:
    """The user's own code in an option, such as a function that moves the game's creatures."""
    if isinstance(option, Mapping):
        option = [option[key] for key in sorted(option)]
    if isinstance(option, list | tuple):
        return [files for it in option for files in _code_in(it)]
    if callable(option):
        return [pack(option)[1]]
    return [_code(str(option))] if names_code(option) else []


def _digest(files: Files) -> str:
    return digest_of(files)[:16]


def _code(reference: str) -> Files:
    """The file, the helpers that it imports, and the data files beside it that they name."""
    file = split_reference(reference)[0]
    if file is None:
        return _package(reference.partition(":")[0])
    files = files_of(file)
    for name in {os.fsdecode(it) for code in files.values() for it in _QUOTED_FILE.findall(code)}:
        with contextlib.suppress(BadInput, OSError):
            files[name] = read_file(file.parent / name)
    return files


def _package(module: str) -> Files:
    """The source of the whole package that a module is in. Finding it imports nothing."""
    spec = None
    with contextlib.suppress(ValueError):  # a script or a notebook
        spec = importlib.util.find_spec(module.partition(".")[0])
    if spec and spec.submodule_search_locations:
        folders = map(Path, spec.submodule_search_locations)
        found = ((folder, file) for folder in folders for file in folder.rglob("*.py"))
        return {file.relative_to(folder).as_posix(): file.read_bytes() for folder, file in found}
    return files_of(Path(spec.origin)) if spec and spec.origin else {}
