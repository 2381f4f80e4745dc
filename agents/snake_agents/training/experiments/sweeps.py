"""Trains a grid of settings and seeds, and reports each setting across its seeds."""

import functools
import itertools
import json
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import msgspec
import numpy as np

from snake_agents.evaluation.csv_files import CURVES, SCORES, write_csv
from snake_agents.evaluation.episodes import check_episodes, evaluate
from snake_agents.evaluation.report import interval_of
from snake_agents.evaluation.store import Layout, open_store, result_key
from snake_agents.storage import runs
from snake_agents.support.files import read_file, reading, replacing_files, write_files
from snake_agents.support.options import Options, nested
from snake_agents.support.tables import (
    Note,
    Part,
    Table,
    decimals_for,
    margin,
    percent,
    shown_as_tables,
)
from snake_agents.support.trust import trusting
from snake_agents.training.experiments import jobs
from snake_agents.training.experiments.jobs import MAX_RUNS, RESULT
from snake_agents.training.plan import Plan, differences, goal_of, plan_run
from snake_env.engine.registry import find_id
from snake_env.support import checks

#: The name of each setting of the last finished sweep in a folder, and the folders of its runs.
INDEX = "sweep.json"


class _Score(msgspec.Struct):
    mean_score: float
    win_rate: float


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


@shown_as_tables
class Sweep(NamedTuple):
    """What `sweep` returns."""

    #: Best first.
    rows: list[Row]
    #: By run, why it did not finish.
    failures: dict[str, str]
    #: How many runs the folder already held.
    reused: int
    title: str

    def tables(self) -> list[Part]:
        """A row for each combination, and the runs that failed."""
        decimals = decimals_for(fmean(row.scores) for row in self.rows)
        rows = [
            (
                row.name,
                f"{fmean(row.scores):.{decimals}f}",
                margin(interval_of(np.array(row.scores)), decimals),
                percent(fmean(row.win_rates)),
                str(len(row.runs)),
                row.runs[0],
            )
            for row in self.rows
        ]
        numbers = ("score", "95% over seeds", "won", "seeds")
        notes = [Note(f"{run} failed: {why}") for run, why in self.failures.items()]
        return [Table(self.title, ("settings", *numbers, "first run"), rows, numbers), *notes]

    def write_csv(self, path: Path) -> None:
        """Write a table with a row for each run."""
        rows = [
            (*cells, record["steps"], record["seconds"], score, win_rate)
            for cells, record, score, win_rate in self._runs()
        ]
        write_csv(path, (*self._header(), "steps", "seconds", "score", "win_rate"), rows)

    def write_curves(self, path: Path) -> None:
        """Write a table with a row for each point of each run's two curves."""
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
        """The first columns. A varied `steps` is called `budget`, since `steps` are those made."""
        return [*("budget" if key == "steps" else key for key in self._keys()), "seed", "run"]

    def _runs(self) -> Iterator[tuple[list[object], runs.Record, float, float]]:
        keys = self._keys()
        for row in self.rows:
            values = [row.settings.get(key, "") for key in keys]
            cells = [
                value if isinstance(value, int | float) else _text_of(value) for value in values
            ]
            for run, score, win_rate in zip(row.runs, row.scores, row.win_rates, strict=True):
                record = runs.read_record(Path(run))
                yield [*cells, record["seed"], run], record, score, win_rate


def sweep(
    env_id: str,
    grid: Mapping[str, Sequence[object]],
    out: str | os.PathLike,
    *,
    steps: int | None = None,
    minutes: float | None = None,
    fixed: Mapping[str, object] | None = None,
    seeds: int = 3,
    seed: int = 0,
    episodes: int = 100,
    resume: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    device: str = "cpu",
    trust: bool = False,
    on_run: Callable[[str], None] = lambda name: None,
) -> Sweep:
    """Train every combination of the values in `grid` on several seeds, and rank the combinations.

    Each run trains for `steps` or `minutes`, as in `train`. `grid` has a list of values for each
    key, which replace those given for all runs, and `fixed` has one value for all. Keys are `algo`,
    `steps`, `minutes`, `self_play`, a game option, or `recipe.` and a setting. The result's `rows`
    are the combinations, best first, each with its runs and their mean scores in `episodes` games.

    Training seeds count up from `seed`, and all runs are scored on the games that `evaluate` plays
    with `seed`. `out` gets a folder for each run, and the tables scores.csv and curves.csv. A run
    that it already holds is reused, but one that involves your own code only with `resume`, which
    continues the latest call. The result's `reused` counts them.
    """
    out, episodes, seed = Path(out), check_episodes(episodes), checks.seed(seed)
    training_seeds = range(seed, seed + checks.whole("seeds", seeds, 1))
    jobs.check_device(device, ray)
    fixed = dict(fixed or {})
    for key, goal in {"steps": steps, "minutes": minutes}.items():
        if goal is not None and fixed.setdefault(key, goal) != goal:
            raise checks.BadValue(f"{key} is {goal!r}, but {fixed[key]!r} in fixed; give it once")
    for key, values in grid.items():
        if isinstance(values, str) or not hasattr(values, "__len__"):
            raise checks.BadType(f"the values of {key} must be a list, not {values!r}")
    checks.whole("the number of runs", math.prod([seeds, *map(len, grid.values())]), 1, MAX_RUNS)
    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    compares_algos = len({str(point.get("algo")) for point in points}) > 1
    with trusting(trust):
        plans = [_plan(env_id, fixed | point, compares_algos) for point in points]
        versions = list(map(jobs.versions_of_plan, plans))
    for plan in plans:
        jobs.check_installed(plan.record["algo"], ray)
    shown = list(map(_shown, points, differences([plan.record for plan in plans])))
    score = functools.partial(_score, episodes, seed)

    with open_store(out, Layout("sweep", INDEX, _read_index, (SCORES, CURVES)), resume) as attempt:
        planned_jobs, names_by_point = {}, []
        for plan, plan_versions in zip(plans, versions, strict=True):
            key = result_key(attempt, [episodes, seed], plan_versions)
            names = [f"{plan.record['algo']}-{key[:10]}-seed{number}" for number in training_seeds]
            names_by_point.append(names)
            for name, number in zip(names, training_seeds, strict=True):
                planned_jobs[name] = jobs.training_job(plan, number, score, ray is not None)
        index = list(zip(map(_name_of, shown), names_by_point, strict=True))
        index_file = {INDEX: json.dumps(index, indent=1).encode()}
        if not (out / SCORES).exists():  # a first sweep can be plotted before it is finished
            write_files(out, index_file)
        reused, errors = jobs.run_jobs(out, planned_jobs, workers, ray, device, on_run)

        rows = map(_row, shown, (_finished(out, names) for names in names_by_point))
        ranked = sorted((row for row in rows if row.runs), key=lambda row: -np.mean(row.scores))
        failures = {str(run): str(error) for run, error in errors.items()}
        result = Sweep(ranked, failures, reused, f"{find_id(env_id)}, {episodes} episodes a run")
        if ranked:
            with replacing_files(out) as drafts:
                result.write_csv(drafts / SCORES)
                result.write_curves(drafts / CURVES)
                write_files(drafts, index_file)
    return result


def _read_index(folder: Path) -> list[tuple[str, list[str]]]:
    with reading(folder / INDEX, "the index of a sweep"):
        return msgspec.convert(json.loads(read_file(folder / INDEX)), list[tuple[str, list[str]]])


def _finished(folder: Path, names: list[str]) -> list[Path]:
    return [folder / name for name in names if (folder / name / RESULT).is_file()]


def finished_runs(folder: Path) -> dict[str, list[Path]]:
    """The runs of the last sweep in this folder, by the name of their setting."""
    found: dict[str, list[Path]] = {}
    for setting, names in _read_index(folder):
        if finished := _finished(folder, names):
            found[setting if setting not in found else f"{setting} ({names[0]})"] = finished
    if not found:
        raise checks.BadValue(f"no run of the sweep in {folder} has finished")
    return found


def _name_of(settings: Options) -> str:
    return " ".join(f"{key}={_text_of(value)}" for key, value in settings.items()) or "as given"


def _text_of(value: object) -> str:
    """A value as one line of text. A function or a class is shown by its name."""
    return " ".join(str(getattr(value, "__name__", value)).split())


def _plan(env_id: str, settings: Options, compares_algos: bool) -> Plan:
    options = nested(settings.items())
    algo, changes = options.pop("algo", "ppo"), options.pop("recipe", {})
    goal = goal_of(options.pop("steps", None), options.pop("minutes", None))
    self_play = options.pop("self_play", False)
    return plan_run(env_id, algo, options, changes, goal, self_play, compares_algos)


def _score(episodes: int, seed: int, run: Path) -> Options:
    return evaluate(run, runs.read_record(run)["env_id"], episodes, seed).summary()


def _shown(varied: Options, others: Options) -> Options:
    return varied | {
        key: value for key, value in others.items() if not {key, key.partition(".")[0]} & {*varied}
    }


def _row(settings: Options, folders: list[Path]) -> Row:
    row = Row(settings, list(map(str, folders)), [], [])
    for folder in folders:
        with reading(folder / RESULT, "a result"):
            score = msgspec.convert(json.loads(read_file(folder / RESULT)), _Score)
        row.scores.append(score.mean_score)
        row.win_rates.append(score.win_rate)
    return row
