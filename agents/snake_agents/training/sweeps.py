"""Trains a grid of settings and seeds, and reports each setting across its seeds."""

import hashlib
import itertools
import json
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from snake_agents.base import runs
from snake_agents.base.files import replacing
from snake_agents.base.settings import nested
from snake_agents.evaluation.episodes import check_episodes, evaluate
from snake_agents.evaluation.report import interval_of
from snake_agents.evaluation.workers import run_tasks
from snake_agents.training.plan import plan_run
from snake_agents.training.trainer import train_as_planned
from snake_env.engine import checks
from snake_env.engine.game import AGENT_OPTIONS

MAX_RUNS = 10_000
RESULT = "result.json"


class Row(NamedTuple):
    settings: dict[str, Any]
    #: For each seed that finished: its run, and its mean score and share of wins.
    runs: list[str]
    scores: list[float]
    win_rates: list[float]

    def as_data(self) -> dict[str, Any]:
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
    grid: Mapping[str, Sequence[Any]],
    out: str | Path,
    *,
    fixed: Mapping[str, Any] | None = None,
    seeds: int = 3,
    seed: int = 0,
    episodes: int = 100,
    workers: int | None = None,
    ray: str | None = None,
    on_run: Callable[[str], None] = lambda name: None,
) -> Sweep:
    """Keys are `algo`, `steps`, `minutes`, `self_play`, a game option, or `recipe.` and a setting.

    Each run has a folder in `out`, named by all that decides its result. Those that are there
    already are not trained again. All runs meet the same starts.
    """
    out, episodes = Path(out), check_episodes(episodes)
    numbers = range(checks.seed(seed), seed + checks.whole("seeds", seeds, 1))
    checks.whole(
        "the number of runs",
        int(np.prod([seeds, *map(len, grid.values())], dtype=float)),
        1,
        MAX_RUNS,
    )
    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    tasks: dict[Path, tuple] = {}
    folders: list[list[Path]] = []
    for point in points:
        arguments = nested({**(fixed or {}), **point}.items())
        folders.append([])
        for number in numbers:
            plan = _plan(env_id, arguments, number)
            digest = hashlib.sha256(
                json.dumps([plan, episodes], sort_keys=True).encode()
            ).hexdigest()
            folders[-1].append(folder := out / f"{plan['algo']}-{digest[:10]}-seed{number}")
            if not (folder / RESULT).is_file():
                tasks[folder] = (plan, episodes)
    out.mkdir(parents=True, exist_ok=True)
    failures = {}
    for folder, files in run_tasks(_train_and_score, tasks, workers, ray) if tasks else ():
        if isinstance(files, Exception):
            failures[str(folder)] = str(files)
            continue
        folder.mkdir(exist_ok=True)
        for name, content in files.items():  # the result comes last, and so marks a whole run
            with replacing(folder / name) as draft:
                draft.write_bytes(content)
        on_run(str(folder))
    rows = [_row(point, its_folders) for point, its_folders in zip(points, folders, strict=True)]
    return Sweep(
        sorted((row for row in rows if row.runs), key=lambda row: -np.mean(row.scores)), failures
    )


def _plan(env_id: str, arguments: dict[str, Any], seed: int) -> dict[str, Any]:
    options = dict(arguments)
    algo, steps, minutes = (
        options.pop(*it) for it in (("algo", "ppo"), ("steps", None), ("minutes", None))
    )
    changes, self_play = options.pop("recipe", {}), options.pop("self_play", False)
    return plan_run(env_id, algo, steps, minutes, seed, changes, self_play, options)[0]


def _train_and_score(plan: dict[str, Any], episodes: int) -> dict[str, bytes]:
    """It returns the run's files, since a worker on another machine shares no disk."""
    game_options = {key: it for key, it in plan["options"].items() if key not in AGENT_OPTIONS}
    with tempfile.TemporaryDirectory() as name:
        folder = train_as_planned(plan, plan["options"], Path(name), False)
        summary = evaluate(folder, plan["env_id"], episodes, **game_options).summary()
        files = {
            path.name: path.read_bytes() for path in folder.iterdir() if path.name != runs.LOCK
        }
    return files | {RESULT: json.dumps(summary, indent=1).encode()}


def _row(settings: dict[str, Any], folders: list[Path]) -> Row:
    finished = [folder for folder in folders if (folder / RESULT).is_file()]
    results = [json.loads((folder / RESULT).read_bytes()) for folder in finished]
    scores, win_rates = ([it[key] for it in results] for key in ("mean_score", "win_rate"))
    return Row(settings, list(map(str, finished)), scores, win_rates)
