"""Where several agents are asked for, a folder or a zip stands for each student in it."""

import dataclasses
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from snake_agents.profiles.registry import is_built_in
from snake_agents.sources.parse import parse_agent
from snake_agents.sources.source import AgentLike, AgentSource
from snake_agents.sources.submissions.roster import free_name, roster_of
from snake_agents.sources.submissions.source import SubmissionSource, holds_work
from snake_env.engine.registry import find_id

#: The characters of what each student prints that reach the terminal, from each process.
_MOST_PRINTED = 200
#: For work that cannot be read: only under a guard does it get a row, and not stop the class.
_ANY_TIMEOUT = 1.0


def is_class(agent: AgentLike, env_id: str) -> bool:
    is_path = isinstance(agent, str | os.PathLike) and not is_built_in(agent, env_id)
    return is_path and holds_work(os.fspath(agent))  # type: ignore[arg-type]


def parse_agents(
    agents: Iterable[AgentLike], env_id: str, move_timeout: float | None = None
) -> list[AgentSource]:
    """As `parse_agent` for each, but with every student of a class, under a name of their own."""
    env_id, sources = find_id(env_id), list[AgentSource]()
    #: By their places in `sources`, the class that each student came from.
    classes, seen = dict[int, Path](), set[Path]()
    for agent in agents:
        if not is_class(agent, env_id):
            sources.append(parse_agent(agent, env_id, move_timeout))
        elif (path := Path(agent)).resolve() not in seen:  # type: ignore[arg-type]
            seen.add(path.resolve())
            for student in _students(path, env_id, move_timeout):
                classes[len(sources)] = path
                sources.append(student)
    counts = Counter(source.name for source in sources)
    taken = {source.name for place, source in enumerate(sources) if place not in classes}
    for place, path in classes.items():
        name = sources[place].name
        if counts[name] > 1 or is_built_in(name, env_id):
            name = f"{path.resolve().name}/{name}"
        taken.add(name := free_name(name, taken))
        sources[place] = sources[place].named(name)
    return sources


def _students(path: Path, env_id: str, move_timeout: float | None) -> list[AgentSource]:
    with roster_of(path) as roster:
        found = [
            SubmissionSource.of_student(roster, name, path, env_id) for name in roster.students
        ]
    if len(found) > 1:
        found = [dataclasses.replace(source, most_printed=_MOST_PRINTED) for source in found]
    return [
        parse_agent(source, env_id, move_timeout if source.work else move_timeout or _ANY_TIMEOUT)
        for source in found
    ]
