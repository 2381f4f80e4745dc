"""Finds a game of a stored tournament, so that it can be played again."""

import contextlib
import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from snake_agents.base import trust
from snake_agents.base.files import read_file
from snake_agents.base.specs import Options, is_address, is_named, names_code
from snake_agents.evaluation.matches import Sides
from snake_agents.evaluation.tournaments.records import PLAN, Plan, read_plan
from snake_agents.evaluation.tournaments.schedule import fixtures
from snake_agents.evaluation.versions import Version, agent_files, path_of
from snake_env.engine import checks
from snake_env.engine.checks import BadInput, BadValue

_QUOTED_FILE = re.compile(rb"""["']([^"'\s][^"'\n\0]{0,200}\.\w{1,12})["']""")


class StoredGame(NamedTuple):
    env_id: str
    #: Each seat's agent, as it is found from here, with no guard yet.
    sides: Sides
    seed: int
    episode: int
    options: Options
    move_timeout: float | None


def stored_game(folder: str | os.PathLike[str], number: int) -> StoredGame:
    """What it takes to play a game of the folder's latest tournament again."""
    plan = read_plan(folder := Path(folder))
    games = fixtures(plan.tables, plan.seeds)
    if not games:
        raise BadValue(f"the tournament in {folder} had no games")
    seating, episode = games[checks.whole("the game's number", number, 0, len(games) - 1)]
    texts = [it for name in seating for it in (name, plan.sources[name])]
    texts += map(json.loads, re.findall(r'"(?:[^"\\]|\\.)*"', json.dumps(plan.options)))
    is_trusted = trust.is_trusting() or trust.is_own(trust.file_digest(folder / PLAN))
    code = next((it for it in texts if names_code(it) or is_address(it)), None)
    if code and not is_trusted:
        raise trust.refusal(f"the tournament in {folder} names {code}, and was not played by you")
    sides = [(_as_it_played(plan, name), [seat]) for seat, name in enumerate(seating)]
    return StoredGame(plan.env_id, sides, plan.seed, episode, plan.options, plan.move_timeout)


def _as_it_played(plan: Plan, name: str) -> str:
    """Its name as typed, if that still leads to it; else its whole path."""
    if (source := plan.sources[name]) is None:
        raise BadValue(f"{name} was an object in a Python program, and no file holds it")
    if is_named(source, plan.env_id):
        return source
    for agent in (name, source):
        path = path_of(agent, plan.env_id)
        if path is not None and not path.exists():
            continue
        if _digest_for(plan, agent) == plan.versions[name]:
            return agent
    raise BadValue(f"{name} has changed or gone since it played; run the tournament again")


def _digest_for(plan: Plan, agent: str) -> str:
    """An agent's digest, as the plan's format defines it."""
    files, path = agent_files(agent, plan.env_id, plan.options), path_of(agent, plan.env_id)
    if plan.format == 1 and path and names_code(agent):  # it also covers files named in quotes
        for name in {name for code in files.values() for name in _QUOTED_FILE.findall(code)}:
            with contextlib.suppress(BadInput, OSError):
                files[os.fsdecode(name)] = read_file(path.parent / os.fsdecode(name))
    return Version.of(files, has_user_code=True).digest
