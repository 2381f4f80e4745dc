"""Finds a game of a stored tournament, so that it can be played again."""

import contextlib
import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from snake_agents.evaluation.tournaments.records import PLAN, Plan, read_plan
from snake_agents.evaluation.tournaments.schedule import fixtures
from snake_agents.play.rollout import Sides, one_a_seat
from snake_agents.profiles.registry import is_built_in
from snake_agents.sources.built_in import BuiltInSource
from snake_agents.sources.parse import parse_agent
from snake_agents.sources.source import AgentSource
from snake_agents.sources.url import UrlSource
from snake_agents.support import trust
from snake_agents.support.files import digest_of, read_file
from snake_agents.support.options import Options, parse_agent_options
from snake_env.support import checks
from snake_env.support.checks import BadInput, BadValue
from snake_env.user_files.packing import files_of
from snake_env.user_files.references import is_reference

_QUOTED_FILE = re.compile(rb"""["']([^"'\s][^"'\n\0]{0,200}\.\w{1,12})["']""")


class StoredGame(NamedTuple):
    env_id: str
    #: Each seat's agent, as it is found from here.
    sides: Sides
    seed: int
    episode: int
    options: Options


def stored_game(folder: str | os.PathLike[str], number: int) -> StoredGame:
    """What it takes to play a game of the folder's latest tournament again."""
    plan = read_plan(folder := Path(folder))
    games = fixtures(plan.tables, plan.seeds)
    if not games:
        raise BadValue(f"the tournament in {folder} had no games")
    seating, episode = games[checks.whole("the game's number", number, 0, len(games) - 1)]
    texts = [text for name in seating for text in (name, plan.sources[name] or name)]
    texts += map(json.loads, re.findall(r'"(?:[^"\\]|\\.)*"', json.dumps(plan.options)))
    for text in [text for text in texts if is_built_in(text, plan.env_id)]:
        texts += map(str, parse_agent_options(text.partition(":")[2]).values())
    is_trusted = trust.is_trusting() or trust.is_own(trust.file_digest(folder / PLAN))
    code = next((text for text in texts if is_reference(text) or "://" in text), None)
    sources = [] if code and not is_trusted else [_as_it_played(plan, name) for name in seating]
    code = code or next((source.name for source in sources if source.is_hand_written), None)
    if code and not is_trusted:
        raise trust.refusal(f"the tournament in {folder} names {code}, and was not played by you")
    return StoredGame(plan.env_id, one_a_seat(sources), plan.seed, episode, plan.options)


def _as_it_played(plan: Plan, name: str) -> AgentSource:
    """Find an entrant by its name, or else by its whole path. Refuses one that has changed."""
    if (location := plan.sources[name]) is None:
        raise BadValue(f"{name} was an object in a Python program, and no file holds it")
    for text in (name, location):
        with contextlib.suppress(BadInput):
            source = parse_agent(text, plan.env_id, plan.move_timeout)
            is_ours = isinstance(source, BuiltInSource)
            if text != location and (is_ours or isinstance(source, UrlSource)):
                continue  # the name is just a label, as in {"minimax": "minimax:depth=2"}
            has_no_digest = isinstance(source, UrlSource) or (is_ours and plan.format == 1)
            if has_no_digest or _digest_for(plan, source) == plan.versions[name]:
                return source.named(name)
    raise BadValue(f"{name} has changed or gone since it played; run the tournament again")


def _digest_for(plan: Plan, source: AgentSource) -> str:
    """An agent's digest, as the plan's format defines it."""
    if not (plan.format == 1 and source.path and source.is_hand_written):
        return source.digest(plan.options)
    files = files_of(source.path)  # format 1 also covers the files that its code names in quotes
    for name in {name for code in files.values() for name in _QUOTED_FILE.findall(code)}:
        with contextlib.suppress(BadInput, OSError):
            files[os.fsdecode(name)] = read_file(source.path.parent / os.fsdecode(name))
    return digest_of(files)[:16]
