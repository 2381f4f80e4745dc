"""A tournament's folder: the plan of the latest run, and a log of every game ever played there."""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from snake_agents.base import trust
from snake_agents.base.failures import Failure
from snake_agents.base.files import read_file, reading, replacing
from snake_agents.base.specs import Options
from snake_agents.evaluation.tournaments.schedule import Table
from snake_env.engine.checks import BadValue

FORMAT = 1
PLAN, GAMES, TRIALS, _LOCK = "tournament.json", "games.jsonl", "trials.jsonl", ".lock"


class Plan(NamedTuple):
    env_id: str
    options: Options
    seed: int
    seeds: int
    move_timeout: float | None
    #: By name, where it is found from any folder; None for an object of a Python program.
    sources: dict[str, str | None]
    versions: dict[str, str]
    tables: list[Table]


class Result(NamedTuple):
    """One game. The lists have an entry for each seat."""

    agents: Table
    episode: int
    standings: list[float]
    failures: list[Failure | None]
    steps: int


def read_plan(folder: Path) -> Plan:
    with reading(folder / PLAN, "a tournament's plan"):
        data = json.loads(read_file(folder / PLAN))
        if (found := data.pop("format")) != FORMAT:
            raise BadValue(f"{folder} has format {found}, and this version reads format {FORMAT}")
        plan = Plan(**data)
        tables = [tuple(table) for table in plan.tables]
        if not {name for it in tables for name in it} <= plan.sources.keys() & plan.versions.keys():
            raise ValueError("a table names someone who is no entrant")
        return plan._replace(options=dict(plan.options), tables=tables)


class Log:
    """Results by a key that covers all that decides them. Its file only ever grows."""

    def __init__(self, file: Path | None) -> None:
        self._file, self.results = file, dict[str, Result]()
        for line in read_file(file).splitlines() if file and file.exists() else ():
            # A kill can cut a line short. That game is played again.
            with contextlib.suppress(ValueError, TypeError, KeyError):
                self.results.update([_parsed(line)])

    def add(self, results: Mapping[str, Result]) -> None:
        self.results |= results
        if self._file:
            with self._file.open("a+b") as log:
                log.seek(max(log.tell() - 1, 0))
                is_cut = log.read(1) not in (b"", b"\n")
                log.write(b"\n" * is_cut + b"".join(map(_line, results, results.values())))
                log.flush()
                os.fsync(log.fileno())


class Store:
    """With no folder, it is only in memory."""

    def __init__(self, folder: Path | None) -> None:
        self._plan = folder and folder / PLAN
        self.tables = read_plan(folder).tables if folder and (folder / PLAN).exists() else []
        self.games, self.trials = (Log(folder and folder / it) for it in (GAMES, TRIALS))

    def save_plan(self, plan: Plan) -> None:
        if self._plan:
            with replacing(self._plan) as draft:
                draft.write_text(json.dumps({"format": FORMAT, **plan._asdict()}, indent=1))
                trust.note_as_own(trust.file_digest(draft))


def _line(key: str, result: Result) -> bytes:
    failures = [it and it._asdict() for it in result.failures]
    return json.dumps({**result._asdict(), "failures": failures, "key": key}).encode() + b"\n"


def _parsed(line: bytes) -> tuple[str, Result]:
    data = dict(json.loads(line))
    key, result = data.pop("key"), Result(**data)
    if not len(result.agents) == len(result.standings) == len(result.failures):
        raise ValueError("it lacks a seat")
    return key, result._replace(
        agents=tuple(result.agents),
        standings=[it + 0 for it in result.standings],
        failures=[it and Failure(**it) for it in data["failures"]],
    )


@contextlib.contextmanager
def open_store(folder: Path | None) -> Iterator[Store]:
    if folder is None:
        yield Store(None)
        return
    folder.mkdir(parents=True, exist_ok=True)
    names = {it.name for it in folder.iterdir() if not it.name.startswith(".")}
    if names and not names & {PLAN, GAMES, TRIALS}:
        raise BadValue(f"{folder} holds other files; give a new folder, or a tournament's")
    try:
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise BadValue(f"another tournament is being played in {folder}") from None
    with lock:
        yield Store(folder)
