"""Trains a grid of settings and seeds, and reports each setting across its seeds."""

import importlib.util
import itertools
import json
import math
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np

from snake_agents.base import runs
from snake_agents.base.files import Files, digest_of, write_files
from snake_agents.base.holding import store
from snake_agents.base.registry import profile_of
from snake_agents.base.settings import nested
from snake_agents.base.specs import Options
from snake_agents.base.trust import trusting
from snake_agents.evaluation.episodes import check_episodes, evaluate
from snake_agents.evaluation.report import interval_of
from snake_agents.evaluation.workers import count_workers, run_tasks
from snake_agents.training.plan import Plan, differences, goal_of, plan_run
from snake_agents.training.trainer import session_in
from snake_env.engine import checks
from snake_env.engine.sources import files_of, split_reference
from snake_env.engine.threads import usable_cores

MAX_RUNS = 10_000
RESULT = "result.json"


class Row(NamedTuple):
    #: Those that were varied, and any `obs`, `actions` or reward that differs between the rows.
    settings: Options
    #: For each seed that finished: its run, and its mean score and share of wins.
    runs: list[str]
    scores: list[float]
    win_rates: list[float]

    def as_data(self) -> Options:
        scores = np.array(self.scores)
        return self._asdict() | {
            "mean_score": float(scores.mean()),
            "interval": interval_of(scores),
        }


class Sweep(NamedTuple):
    #: Best first.
    rows: list[Row]
    #: By run, why it did not finish.
    failures: dict[str, str]


def sweep(
    env_id: str,
    grid: Mapping[str, Sequence[object]],
    out: str | os.PathLike,
    *,
    fixed: Mapping[str, object] | None = None,
    seeds: int = 3,
    seed: int = 0,
    episodes: int = 100,
    workers: int | None = None,
    ray: str | None = None,
    device: str = "cpu",
    trust: bool = False,
    on_run: Callable[[str], None] = lambda name: None,
) -> Sweep:
    """Keys are `algo`, `steps`, `minutes`, `self_play`, a game option, or `recipe.` and a setting.

    Each run has a folder in `out`, named by all that decides its result, the contents of opponents
    and of your own code included. Those that are there already are not trained again. All runs
    meet the same starts.
    """
    out, episodes = Path(out), check_episodes(episodes)
    numbers = range(checks.seed(seed), seed + checks.whole("seeds", seeds, 1))
    for key, values in grid.items():
        if isinstance(values, str) or not hasattr(values, "__len__"):
            raise checks.BadType(f"the values of {key} must be a list, not {values!r}")
    checks.whole("the number of runs", math.prod([seeds, *map(len, grid.values())]), 1, MAX_RUNS)
    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    compares_algos = len({str(point.get("algo")) for point in points}) > 1
    with trusting(trust):
        plans = [_plan(env_id, {**(fixed or {}), **point}, compares_algos) for point in points]

    tasks: dict[Path, tuple[runs.Record, Files]] = {}
    folders: list[list[Path]] = []
    for plan in plans:
        name = f"{plan.record['algo']}-{_digest(plan.record, episodes)[:10]}"
        folders.append([out / f"{name}-seed{number}" for number in numbers])
        for number, folder in zip(numbers, folders[-1], strict=True):
            if not (folder / RESULT).is_file():
                tasks[folder] = (plan.record | {"seed": number}, plan.held)
    out.mkdir(parents=True, exist_ok=True)
    busy = min(count_workers(workers), len(tasks) or 1)
    threads = None if ray else max(usable_cores() // busy, 1)
    calls = {folder: (*task, episodes, device, threads) for folder, task in tasks.items()}
    failures = {}
    for folder, files in run_tasks(_train_and_score, calls, workers, ray) if tasks else ():
        if isinstance(files, Exception):
            failures[str(folder)] = str(files)
            continue
        store(folder, *tasks[folder])
        write_files(folder, files)  # the result comes last, and so marks a whole run
        on_run(str(folder))

    others = differences([plan.record for plan in plans])
    rows = map(_row, map(_shown, points, others), folders)
    return Sweep(
        sorted((row for row in rows if row.runs), key=lambda row: -np.mean(row.scores)), failures
    )


def _plan(env_id: str, settings: Options, compares_algos: bool) -> Plan:
    options = nested(settings.items())
    algo, changes = options.pop("algo", "ppo"), options.pop("recipe", {})
    goal = goal_of(options.pop("steps", None), options.pop("minutes", None))
    self_play = options.pop("self_play", False)
    return plan_run(env_id, algo, options, changes, goal, self_play, compares_algos)


def _digest(record: runs.Record, episodes: int) -> str:
    """The record names held files by their contents. Modules are not held, so are read here."""
    decided = [record, episodes, version("snake-gymnasium")]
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


def _train_and_score(
    record: runs.Record, held: Files, episodes: int, device: str, threads: int | None
) -> Files:
    """Files come and go as bytes, since a worker on another machine shares no disk.

    What the run holds was checked for trust when it was gathered.
    """
    with tempfile.TemporaryDirectory() as name, trusting():
        write_files(folder := Path(name), held)
        runs.write_record(folder, record)
        session = session_in(folder, runs.read_record(folder), device, threads)
        session.run(folder, shows_progress=False)
        summary = evaluate(folder, record["env_id"], episodes).summary()
        paths = {it.relative_to(folder).as_posix(): it for it in folder.rglob("*") if it.is_file()}
        files = {name: path.read_bytes() for name, path in paths.items() if name not in held}
    return files | {RESULT: json.dumps(summary, indent=1).encode()}


def _shown(varied: Options, others: Options) -> Options:
    return varied | {
        key: it for key, it in others.items() if not {key, key.partition(".")[0]} & {*varied}
    }


def _row(settings: Options, folders: list[Path]) -> Row:
    finished = [folder for folder in folders if (folder / RESULT).is_file()]
    results = [json.loads((folder / RESULT).read_bytes()) for folder in finished]
    scores, win_rates = ([it[key] for it in results] for key in ("mean_score", "win_rate"))
    return Row(settings, list(map(str, finished)), scores, win_rates)
