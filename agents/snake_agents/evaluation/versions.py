"""Digests of the files that are known to belong to an agent or a game. No user's code is run."""

import contextlib
import functools
import importlib.util
import json
import os
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from snake_agents.base import runs, saved
from snake_agents.base.files import Files, digest_of
from snake_agents.base.holding import copy_of, gather
from snake_agents.base.net import load_net
from snake_agents.base.registry import is_built_in, profile_of
from snake_agents.base.specs import Options, is_address, is_named, names_code
from snake_env.engine.packing import files_of, pack
from snake_env.engine.registry import game_type, make_game
from snake_env.engine.sources import split_reference

_OUR_PACKAGES = ("snake_agents", "snake_env")


class Version(NamedTuple):
    """What is known of one thing that decides a result."""

    digest: str
    #: Whether it runs a user's code, which may depend on more than the digest covers.
    has_user_code: bool

    @classmethod
    def of(cls, files: Files, has_user_code: bool) -> "Version":
        return cls(digest_of(files)[:16], has_user_code)


def path_of(agent: object, env_id: str) -> Path | None:
    """The file or folder that an agent names, if any."""
    if is_named(agent, env_id) or not isinstance(agent, str | os.PathLike):
        return None
    return split_reference(os.fspath(agent))[0] if names_code(agent) else Path(agent)


def agent_files(agent: object, env_id: str, options: Options) -> Files:
    """The files that are known to be an agent's own, wherever they lie."""
    if is_named(agent, env_id):
        return {}
    if isinstance(agent, str | os.PathLike):
        return code_files(os.fspath(agent)) if names_code(agent) else copy_of(Path(agent))[1]
    record = runs.Record(env_id=env_id, options={}, recipe={})
    packed = gather(record, options | {"opponents": agent})
    return packed | _package_files(getattr(agent, "__module__", "__main__"))


def code_files(reference: str) -> Files:
    """The file that a reference names with the helpers that it imports, or a module's package."""
    file = split_reference(reference)[0]
    return files_of(file) if file else _package_files(reference.partition(":")[0])


def runs_user_code(agent: object, env_id: str) -> bool:
    """False for a built-in agent, and for a run or a net that is only weights."""
    if is_built_in(agent, env_id):
        return False
    if (path := path_of(agent, env_id)) is None or names_code(agent):
        return True
    weights = saved.weights_of(path)
    if run := saved.run_of(weights):
        return runs.names_code(runs.read_record(run))
    if weights.suffix.lower() == ".npz":
        return names_code(load_net(weights)[1].get("options", {}).get("obs"))
    return True  # an SB3 zip can name any class


def version_of_agent(agent: object, env_id: str, options: Options) -> Version:
    if is_address(agent):  # nothing tells whether the bot there is still the same
        return Version(secrets.token_hex(8), True)
    return Version.of(agent_files(agent, env_id, options), runs_user_code(agent, env_id))


def version_of_game(env_id: str) -> Version:
    """Covers our own source, and that of a game from another package and of its agents."""
    classes = [game_type(env_id), *profile_of(env_id).agents.values()]
    others = {kind.__module__.partition(".")[0] for kind in classes}.difference(_OUR_PACKAGES)
    digests = {name: digest_of(_package_files(name)).encode() for name in others}
    return Version.of(digests | _our_digests(), bool(others))


def version_of_options(env_id: str, options: Options) -> Version:
    """Covers a game's options, with the text of a level and the code that they hold or name."""
    checked = make_game(env_id, **options).options()
    code = [digest_of(files) for files in _code_in(options)]
    return Version.of(
        {"": json.dumps([env_id, checked, code], sort_keys=True).encode()}, bool(code)
    )


def _code_in(option: object) -> Iterator[Files]:
    """The user's own code in an option, such as a function that moves the game's creatures."""
    if isinstance(option, Mapping):
        option = [option[key] for key in sorted(option)]
    if isinstance(option, list | tuple):
        for part in option:
            yield from _code_in(part)
    elif callable(option):
        yield pack(option)[1]
    elif names_code(option):
        yield code_files(str(option))


@functools.cache
def _our_digests() -> Files:
    return {name: digest_of(_package_files(name)).encode() for name in _OUR_PACKAGES}


def _package_files(module: str) -> Files:
    """The source of the whole package that a module is in. Finding it imports nothing."""
    spec = None
    with contextlib.suppress(ValueError):  # a script or a notebook
        spec = importlib.util.find_spec(module.partition(".")[0])
    if spec and spec.submodule_search_locations:
        folders = map(Path, spec.submodule_search_locations)
        found = ((folder, file) for folder in folders for file in folder.rglob("*.py"))
        return {file.relative_to(folder).as_posix(): file.read_bytes() for folder, file in found}
    return files_of(Path(spec.origin)) if spec and spec.origin else {}
