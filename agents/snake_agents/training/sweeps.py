"""Trains a grid of settings and seeds, and reports each setting across its seeds."""

import functools
import itertools
import json
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from snake_agents.base import runs
from snake_agents.base.files import Files, read_file, reading, write_files
from snake_agents.base.holding import store
from snake_agents.base.settings import nested
from snake_agents.base.specs import Options
from snake_agents.base.trust import trusting
from snake_agents.evaluation.csv_files import CURVES, SCORES, write_csv
from snake_agents.evaluation.episodes import check_episodes, evaluate
from snake_agents.evaluation.report import interval_of
from snake_agents.evaluation.workers import run_tasks
from snake_agents.training.far_runs import (
    MAX_RUNS,
    RESULT,
    check_installed,
    digest_of_run,
    threads_each,
    train_and_score,
)
from snake_agents.training.plan import Plan, differences, goal_of, plan_run
from snake_env.engine import checks

#: The name of each setting of the last sweep in a folder, and the folders of its runs.
INDEX = "sweep.json"


class Row(NamedTuple):
    #: Those that were varied, and any `obs`, `actions` or reward that differs between the rows.
    settings: Options
    #: For each seed that finished: its run, and its mean score and share of wins.
    runs: list[str]
    scores: list[float]
    win_rates: list[float]

    @property
    def name(self) -> str:
        return _name_of(self.settings)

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

    def write_csv(self, path: Path) -> None:
        """A row for each run."""
        rows = [
            (*cells, record["steps"], record["seconds"], score, win_rate)
            for cells, record, score, win_rate in self._runs()
        ]
        write_csv(path, (*self._header(), "steps", "seconds", "score", "win_rate"), rows)

    def write_curves(self, path: Path) -> None:
        """A row for each point of each run's two curves."""
        keys = ("steps", "seconds", "score", "win_rate")
        rows = [
            (*cells, games, *map(point.get, keys))
            for cells, record, *_ in self._runs()
            for games, curve in (
                ("held-out", record["curve"]),
                ("training", record.get("training_curve", [])),
            )
            for point in curve
        ]
        write_csv(path, (*self._header(), "games", *keys), rows)

    def _keys(self) -> list[str]:
        return list(dict.fromkeys(key for row in self.rows for key in row.settings))

    def _header(self) -> list[str]:
        """A budget that is varied is not the steps that a run has made."""
        return [*("budget" if it == "steps" else it for it in self._keys()), "seed", "run"]

    def _runs(self) -> Iterator[tuple[list[object], runs.Record, float, float]]:
        keys = self._keys()
        for row in self.rows:
            values = [row.settings.get(key, "") for key in keys]
            cells = [it if isinstance(it, int | float) else _text_of(it) for it in values]
            for run, score, win_rate in zip(row.runs, row.scores, row.win_rates, strict=True):
                record = runs.read_record(Path(run))
                yield [*cells, record["seed"], run], record, score, win_rate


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
    """Train every combination of the values in `grid` on several seeds, and rank the combinations.

    `grid` has a list of values for each key, and `fixed` one value for all runs. Keys are `algo`,
    `steps`, `minutes`, `self_play`, a game option, or `recipe.` and a setting. The result's `rows`
    are the combinations, best first, each with its runs and their mean scores in `episodes` games.

    Each run has a folder in `out`, named by all that decides its result, the contents of opponents
    and of your own code included. Those that are there already are not trained again. All runs
    meet the same starts. `out` also gets the tables scores.csv and curves.csv.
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
        check_installed(plan.record["algo"], ray)
        name = f"{plan.record['algo']}-{digest_of_run(plan.record, episodes)[:10]}"
        folders.append([out / f"{name}-seed{number}" for number in numbers])
        for number, folder in zip(numbers, folders[-1], strict=True):
            if not (folder / RESULT).is_file():
                tasks[folder] = (plan.record | {"seed": number}, plan.held)
    how = (functools.partial(_score, episodes), device, threads_each(len(tasks), workers, ray))
    calls = {folder: (*task, *how) for folder, task in tasks.items()}
    shown = list(map(_shown, points, differences([plan.record for plan in plans])))
    index = [
        (_name_of(it), [run.name for run in its]) for it, its in zip(shown, folders, strict=True)
    ]
    write_files(out, {INDEX: json.dumps(index, indent=1).encode()})
    failures = {}
    for folder, files in run_tasks(train_and_score, calls, workers, ray) if tasks else ():
        if isinstance(files, Exception):
            failures[str(folder)] = str(files)
            continue
        store(folder, *tasks[folder])
        write_files(folder, files)
        on_run(str(folder))

    rows = [row for row in map(_row, shown, folders) if row.runs]
    result = Sweep(sorted(rows, key=lambda row: -np.mean(row.scores)), failures)
    result.write_csv(out / SCORES)
    result.write_curves(out / CURVES)
    return result


def finished_runs(folder: Path) -> dict[str, list[Path]]:
    """Those of the last sweep in this folder, by the name of their setting."""
    found: dict[str, list[Path]] = {}
    with reading(folder / INDEX, "the index of a sweep"):
        for name, seeds in json.loads(read_file(folder / INDEX)):
            if finished := [folder / it for it in seeds if (folder / it / RESULT).is_file()]:
                found[name if name not in found else f"{name} ({seeds[0]})"] = finished
    if not found:
        raise checks.BadValue(f"no run of the sweep in {folder} has finished")
    return found


def _name_of(settings: Options) -> str:
    return " ".join(f"{key}={_text_of(it)}" for key, it in settings.items()) or "as given"


def _text_of(value: object) -> str:
    """A function or a class goes by its name, and a drawn level takes one line."""
    return " ".join(str(getattr(value, "__name__", value)).split())


def _plan(env_id: str, settings: Options, compares_algos: bool) -> Plan:
    options = nested(settings.items())
    algo, changes = options.pop("algo", "ppo"), options.pop("recipe", {})
    goal = goal_of(options.pop("steps", None), options.pop("minutes", None))
    self_play = options.pop("self_play", False)
    return plan_run(env_id, algo, options, changes, goal, self_play, compares_algos)


def _score(episodes: int, run: Path) -> Options:
    return evaluate(run, runs.read_record(run)["env_id"], episodes).summary()


def _shown(varied: Options, others: Options) -> Options:
    return varied | {
        key: it for key, it in others.items() if not {key, key.partition(".")[0]} & {*varied}
    }


def _row(settings: Options, folders: list[Path]) -> Row:
    finished = [folder for folder in folders if (folder / RESULT).is_file()]
    results = [json.loads((folder / RESULT).read_bytes()) for folder in finished]
    scores, win_rates = ([it[key] for it in results] for key in ("mean_score", "win_rate"))
    return Row(settings, list(map(str, finished)), scores, win_rates)
