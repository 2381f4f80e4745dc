"""The store of results under a sweep, a bench and a tournament.

Each result has a key, a digest of all that is known to decide it, and is not computed twice.
What users' code reads cannot be known. So the key of a result that involves such code also
covers the attempt: each call begins a new one, unless it is asked to resume the latest.
"""

import contextlib
import json
import operator
import secrets
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import msgspec

from snake_agents.evaluation.versions import Version
from snake_agents.evaluation.workers import run_tasks
from snake_agents.support.ctrl_c import advising_on_ctrl_c
from snake_agents.support.files import (
    check_writable,
    digest_of,
    locked,
    read_file,
    reading,
    write_files,
)
from snake_env.support import checks
from snake_env.support.caller import phrased

ATTEMPT = "attempt.json"
Result = TypeVar("Result", contravariant=True)
#: By the keys of its results, a function that computes them in that order.
Tasks = Mapping[tuple[str, ...], Callable[[], Sequence[Result]]]


class Layout(NamedTuple):
    """The files that one command writes in its folder of results."""

    command: str
    #: The file that describes the last finished call, and a function that reads it from a folder.
    index_file: str
    read_index: Callable[[Path], object]
    other_files: tuple[str, ...]


class Storage(Container[str], Protocol[Result]):
    """Where results are kept by key, such as a log or a folder for each."""

    def add(self, results: Mapping[str, Result]) -> None: ...


class _Attempt(msgspec.Struct):
    command: str
    id: str


def result_key(attempt: str, inputs: object, versions: Iterable[Version]) -> str:
    """The key of a result. `inputs` is plain data, and `versions` are of its game and agents."""
    digests = [(version.digest, attempt if version.has_user_code else "") for version in versions]
    return digest_of({"": json.dumps([inputs, digests], sort_keys=True).encode()})[:24]


def run_and_store(
    storage: Storage[Result],
    tasks: Tasks[Result],
    workers: int | None,
    ray: str | None,
    needs_gpu: bool = False,
) -> Iterator[tuple[tuple[str, ...], Exception | None]]:
    """Run the tasks and store their results. Yields each task's keys, and its error or None."""
    if not tasks:  # so that no cluster is called
        return
    calls = {keys: (task,) for keys, task in tasks.items()}
    for keys, outcome in run_tasks(operator.call, calls, workers, ray, needs_gpu):
        if isinstance(outcome, Exception):
            yield keys, outcome
        else:
            storage.add(dict(zip(keys, outcome, strict=True)))
            yield keys, None


@contextlib.contextmanager
def open_store(folder: Path, layout: Layout, resume: bool) -> Iterator[str]:
    """Lock the folder, and begin an attempt or resume the latest. Yields the attempt's ID."""
    resume = checks.flag("resume", resume)
    folder.mkdir(parents=True, exist_ok=True)
    check_writable(folder)
    _latest_attempt(folder, layout)  # a folder that is refused gets no lock file
    refusal = f"another process is writing to {folder}; wait for it, or give another folder"
    with locked(folder, refusal):
        attempt = _latest_attempt(folder, layout)
        if attempt is None or not resume:
            attempt = _Attempt(layout.command, secrets.token_hex(8))
            write_files(folder, {ATTEMPT: msgspec.json.encode(attempt)})
        with advising_on_ctrl_c(
            f"Interrupted. The results that finished are in {folder}. "
            f"To go on, run it again with {phrased(command='--resume', python='resume=True')}."
        ):
            yield attempt.id


def _latest_attempt(folder: Path, layout: Layout) -> _Attempt | None:
    """Refuses a folder in which this command would overwrite a file that is not its own."""
    if (folder / ATTEMPT).exists():
        with reading(folder / ATTEMPT, "the record of an attempt"):
            attempt = msgspec.json.decode(read_file(folder / ATTEMPT), type=_Attempt)
        if attempt.command != layout.command:
            raise checks.BadValue(f"{folder} holds a {attempt.command}; give another folder")
        return attempt
    if (folder / layout.index_file).exists():
        layout.read_index(folder)
        return None
    for name in layout.other_files:
        if (folder / name).exists():
            raise checks.BadValue(
                f"{folder / name} is not from a {layout.command}, and would be overwritten; "
                "give another folder"
            )
    return None
