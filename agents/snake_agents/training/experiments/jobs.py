"""The runs of a sweep or a bench. Files go to and from workers as bytes, with no shared disk."""

import contextlib
import functools
import json
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from snake_agents.evaluation.store import Tasks, run_and_store
from snake_agents.evaluation.versions import Version, version_of_game
from snake_agents.evaluation.workers import count_workers
from snake_agents.profiles.algorithms import ALGORITHMS
from snake_agents.profiles.registry import is_built_in
from snake_agents.sources.parse import agents_in, parse_opponent
from snake_agents.storage import runs
from snake_agents.storage.bundle import store
from snake_agents.storage.late_files import LateFiles
from snake_agents.support.files import Files, digest_of, files_under, write_files
from snake_agents.support.trust import trusting
from snake_agents.training.plan import Plan
from snake_agents.training.trainer import session_in
from snake_env.support.checks import BadValue
from snake_env.support.extras import needs_extra
from snake_env.support.threads import usable_cores
from snake_env.user_files.packing import code_files
from snake_env.user_files.references import split_reference

MAX_RUNS = 10_000
#: It is written last, and so marks a whole run.
RESULT = "result.json"


def check_device(device: str, ray: str | None) -> None:
    if ray and str(device).startswith("cuda:"):
        raise BadValue(f"Ray chooses each run's GPU, so give the device cuda, not {device}")


def check_installed(algo: str, ray: str | None) -> None:
    """Refuse a missing extra once, before any run. A cluster is not checked."""
    if not ray:
        with needs_extra("train"):
            for package in ALGORITHMS[algo].packages:
                version(package)


class Job(NamedTuple):
    """What fills one run's folder."""

    #: Takes the device and the number of threads, and returns the folder's files.
    work: Callable[[str, int | None], Files]
    #: For one of our algorithms.
    plan: Plan | None = None


@dataclass
class _RunFolders:
    """Keeps each result in a folder of `out`, whose name is its key."""

    out: Path
    jobs: Mapping[str, Job]

    def __contains__(self, name: object) -> bool:
        return (self.out / str(name) / RESULT).is_file()

    def add(self, results: Mapping[str, Files]) -> None:
        for name, files in results.items():
            if (folder := self.out / name).is_symlink():
                raise BadValue(f"{folder} is a link; {self.out} must hold its own runs")
            if plan := self.jobs[name].plan:
                late = {path: files[path] for path in files if path.startswith(f"{runs.HELD}/")}
                store(folder, plan.record, plan.held | late)
            write_files(folder, files)


def run_jobs(
    out: Path,
    jobs: Mapping[str, Job],
    workers: int | None,
    ray: str | None,
    device: str,
    on_run: Callable[[str], None],
) -> tuple[int, dict[Path, Exception]]:
    """Fill the folders of `out` that have no result yet. `jobs` are by the folder's name.

    Returns how many results were reused, and by folder the errors of those that failed.
    """
    folders, errors = _RunFolders(out, jobs), {}
    missing = [name for name in jobs if name not in folders]
    busy = max(min(count_workers(workers), len(missing)), 1)
    threads = None if ray else max(usable_cores() // busy, 1)
    tasks: Tasks[Files] = {
        (name,): functools.partial(_do_work, jobs[name].work, device, threads) for name in missing
    }
    needs_gpu = str(device).startswith("cuda")
    for (name,), error in run_and_store(folders, tasks, workers, ray, needs_gpu):
        if error:
            errors[out / name] = error
        else:
            on_run(str(out / name))
    return len(jobs) - len(missing), errors


def _do_work(
    work: Callable[[str, int | None], Files], device: str, threads: int | None
) -> list[Files]:
    return [work(device, threads)]


def training_job(plan: Plan, seed: int, score: Callable[[Path], object], is_remote: bool) -> Job:
    """Trains the plan with this seed. Its result is what `score` makes of the run's folder."""
    record = plan.record | {"seed": seed}
    originals = {} if is_remote else plan.held.originals  # on another disk they mean nothing
    work = functools.partial(_train_and_score, record, plan.held, originals, score)
    return Job(work, plan._replace(record=record))


def share_cores(threads: int | None) -> None:
    """Limit torch's threads. They spin, so workers that each take all cores slow one another."""
    if threads and (torch := sys.modules.get("torch")):
        torch.set_num_threads(min(threads, torch.get_num_threads()))


def versions_of_plan(plan: Plan) -> list[Version]:
    """The versions of a run's game and of its settings, opponents and code."""
    record, env_id = plan.record, plan.record["env_id"]
    # The record names the files that it holds by their contents, but it holds no modules.
    settings = {key: value for key, value in record.items() if key != "opponent_names"}
    files = {runs.RECORD: json.dumps(settings, sort_keys=True).encode()}
    for reference in set(runs.references_in(record)).difference(runs.STOCK_NETWORKS):
        if not split_reference(reference)[0] and not is_built_in(reference, env_id):
            files[reference] = digest_of(code_files(reference)).encode()
    opponents = agents_in(plan.options.get("opponents") or [])
    sources = [parse_opponent(opponent, env_id) for opponent in opponents]
    has_user_code = (
        runs.names_code(record)
        or runs.names_object(record["options"])
        or any(source and source.runs_user_code() for source in sources)
    )
    return [version_of_game(env_id), Version.of(files, has_user_code)]


def _train_and_score(
    record: runs.Record,
    held: Files,
    originals: Mapping[str, Sequence[Path]],
    score: Callable[[Path], object],
    device: str,
    threads: int | None,
) -> Files:
    """Train in a temporary folder. Returns its new files, with the result of `score` last.

    The files in `held` were checked for trust when they were gathered.
    """
    with tempfile.TemporaryDirectory() as name, trusting():
        write_files(folder := Path(name), held)
        runs.write_record(folder, record)
        with LateFiles(folder, originals) if originals else contextlib.nullcontext():
            session = session_in(folder, runs.read_record(folder), device, threads)
            session.run(folder, shows_progress=False)
        share_cores(threads)
        result = result_file(score(folder))
        new = {name: content for name, content in files_under(folder).items() if name not in held}
        return new | result


def result_file(result: object) -> Files:
    return {RESULT: json.dumps(result, indent=1).encode()}
