"""Digests of the files that are known to belong to an agent or a game. No user's code is run."""

import functools
import json
import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from snake_agents.profiles.registry import profile_of
from snake_agents.sources.source import AgentSource
from snake_agents.support.files import Files, digest_of
from snake_agents.support.options import Options
from snake_env.engine.registry import game_type, make_game
from snake_env.user_files.packing import code_files, pack, package_files
from snake_env.user_files.references import is_reference

_OUR_PACKAGES = ("snake_agents", "snake_env")


class Version(NamedTuple):
    """The digest of one thing that decides a result: a game, its options or an agent."""

    digest: str
    #: Whether it runs a user's code, which may depend on more than the digest covers.
    has_user_code: bool

    @classmethod
    def of(cls, files: Files, has_user_code: bool) -> "Version":
        return cls(digest_of(files)[:16], has_user_code)


def version_of_agent(source: AgentSource, options: Options) -> Version:
    return Version(source.digest(options), source.runs_user_code())


def version_of_game(env_id: str) -> Version:
    """A digest of our own source, and of any other package that has the game or its agents."""
    classes = [game_type(env_id), *profile_of(env_id).agents.values()]
    others = {kind.__module__.partition(".")[0] for kind in classes}.difference(_OUR_PACKAGES)
    digests = {name: digest_of(package_files(name)).encode() for name in others}
    return Version.of(digests | _our_digests(), bool(others))


def version_of_options(env_id: str, options: Options) -> Version:
    """A digest of a game's options, with the text of a level and the code that they name."""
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
    elif isinstance(option, str | os.PathLike) and is_reference(os.fspath(option)):
        yield code_files(str(option))


@functools.cache
def _our_digests() -> Files:
    return {name: digest_of(package_files(name)).encode() for name in _OUR_PACKAGES}
