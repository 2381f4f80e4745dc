"""A tournament's files: the plan of the last that finished, and logs of all games ever played."""

import contextlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec

from snake_agents.evaluation.tournaments.schedule import MOST_SEEDS, Seating
from snake_agents.play.failures import Failure
from snake_agents.support import trust
from snake_agents.support.files import read_file, reading, write_files
from snake_agents.support.options import Options
from snake_env.support.checks import BadValue

FORMAT = 2
PLAN, GAMES, TRIALS = "tournament.json", "games.jsonl", "trials.jsonl"


class Plan(msgspec.Struct):
    """Who played whom, and with which options."""

    format: int
    env_id: str
    options: Options
    seed: int
    seeds: Annotated[int, msgspec.Meta(ge=1, le=MOST_SEEDS)]
    move_timeout: float | None
    #: By name, where it is found from any folder; None for an object of a Python program.
    sources: dict[str, str | None]
    #: By name, the digest of its files.
    versions: dict[str, str]
    tables: list[Seating]

    def __post_init__(self) -> None:
        if not set().union(*self.tables) <= self.sources.keys() & self.versions.keys():
            raise ValueError("a table names someone who is no entrant")


class Result(NamedTuple):
    """One game. The lists have an entry for each seat."""

    agents: Seating
    episode: int
    standings: list[int | float]
    failures: list[Failure | None]
    steps: int


def read_plan(folder: Path) -> Plan:
    with reading(folder / PLAN, "a tournament's plan"):
        data = json.loads(read_file(folder / PLAN))
        if data["format"] > FORMAT:
            raise BadValue(
                f"{folder} has format {data['format']}; it needs a newer snake-gymnasium"
            )
        return msgspec.convert(data, Plan)


def write_plan(folder: Path, plan: Plan) -> None:
    write_files(folder, {PLAN: json.dumps(msgspec.structs.asdict(plan), indent=1).encode()})
    trust.note_as_own(trust.file_digest(folder / PLAN))


class Log:
    """Games by key, in a file that only ever grows. With no file, they are only in memory."""

    def __init__(self, file: Path | None) -> None:
        self._file, self.results = file, dict[str, Result]()
        if file is None:
            return
        if file.is_symlink():
            raise BadValue(f"{file} is a link; a tournament's folder must hold its own files")
        if file.exists():
            for line in read_file(file).splitlines():
                # A kill can cut a line short. That game is played again.
                with contextlib.suppress(ValueError, TypeError, KeyError, msgspec.ValidationError):
                    self.results.update([_parsed(line)])

    def __contains__(self, key: object) -> bool:
        return key in self.results

    def add(self, results: Mapping[str, Result]) -> None:
        self.results |= results
        if self._file:
            with self._file.open("a+b") as log:
                log.seek(max(log.tell() - 1, 0))
                if log.read(1) not in (b"", b"\n"):
                    log.write(b"\n")
                log.writelines(map(_line, results, results.values()))
                log.flush()
                os.fsync(log.fileno())


def _line(key: str, result: Result) -> bytes:
    failures = [failure._asdict() if failure else None for failure in result.failures]
    return json.dumps({**result._asdict(), "failures": failures, "key": key}).encode() + b"\n"


def _parsed(line: bytes) -> tuple[str, Result]:
    data = json.loads(line)
    failures = [Failure(**failure) if failure else None for failure in data["failures"]]
    row = (data["agents"], data["episode"], data["standings"], failures, data["steps"])
    result = msgspec.convert(row, Result)
    if not len(result.agents) == len(result.standings) == len(result.failures):
        raise ValueError("it lacks a seat")
    return data["key"], result
