"""Runs that a worker trains. Files come and go as bytes, since it may share no disk with us."""

import importlib.util
import json
import sys
import tempfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from snake_agents.base import runs
from snake_agents.base.files import Files, digest_of, write_files
from snake_agents.base.registry import profile_of
from snake_agents.base.trust import trusting
from snake_agents.evaluation.workers import count_workers
from snake_agents.training.trainer import session_in
from snake_env.engine.extras import needs_extra
from snake_env.engine.packing import files_of
from snake_env.engine.sources import split_reference
from snake_env.engine.threads import usable_cores

MAX_RUNS = 10_000
#: It is written last, and so marks a whole run.
RESULT = "result.json"


def check_installed(algo: str, ray: str | None) -> None:
    """So that a missing extra is told once, before any run. A cluster may have what we lack."""
    if algo != "neural" and not ray:
        with needs_extra("train"):
            version("stable-baselines3")


def threads_each(runs: int, workers: int | None, ray: str | None) -> int | None:
    busy = min(count_workers(workers), runs or 1)
    return None if ray else max(usable_cores() // busy, 1)


def share_cores(threads: int | None) -> None:
    """Torch's threads spin, so workers that each take all the cores slow one another badly."""
    if threads and (torch := sys.modules.get("torch")):
        torch.set_num_threads(min(threads, torch.get_num_threads()))


def digest_of_run(record: runs.Record, scoring: object) -> str:
    """Of all that decides a result. `scoring` is plain data that says how the run is scored.

    The record names held files by their contents. Modules are not held, so are read here.
    """
    decided = [record, scoring, version("snake-gymnasium")]
    files = {runs.RECORD: json.dumps(decided, sort_keys=True).encode()}
    for reference in runs.references_in(record):
        module = reference.partition(":")[0]
        if split_reference(reference)[0] or module in profile_of(record["env_id"]).agents:
            continue
        try:
            found = importlib.util.find_spec(module)
        except ModuleNotFoundError:  # the run will fail, and say so
            continue
        if found and found.origin:
            files |= {f"{module}/{name}": it for name, it in files_of(Path(found.origin)).items()}
    return digest_of(files)


def train_and_score(
    record: runs.Record,
    held: Files,
    score: Callable[[Path], object],
    device: str,
    threads: int | None,
) -> Files:
    """The run's new files, with what `score` makes of its folder as the last.

    What the run holds was checked for trust when it was gathered.
    """
    with tempfile.TemporaryDirectory() as name, trusting():
        write_files(folder := Path(name), held)
        runs.write_record(folder, record)
        session = session_in(folder, runs.read_record(folder), device, threads)
        session.run(folder, shows_progress=False)
        share_cores(threads)
        result = result_file(score(folder))
        paths = {it.relative_to(folder).as_posix(): it for it in folder.rglob("*") if it.is_file()}
        return {
            name: path.read_bytes() for name, path in paths.items() if name not in held
        } | result


def result_file(result: object) -> Files:
    return {RESULT: json.dumps(result, indent=1).encode()}
