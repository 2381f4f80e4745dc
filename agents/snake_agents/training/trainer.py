"""Trains a policy and saves it as a run."""

import os
import pkgutil
import platform
import signal
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from rich.console import Console
from rich.progress import Progress, TextColumn, TimeElapsedColumn

from snake_agents.base import runs
from snake_agents.evaluation.plots import plot_curves
from snake_agents.training.learner import Learner, RunConfig
from snake_agents.training.monitor import TrainingMonitor
from snake_agents.training.online import OnlineLearner
from snake_agents.training.plan import goal_of, plan_run, recipe_of
from snake_env.engine import checks
from snake_env.engine.extras import needs_extra
from snake_env.engine.registry import find_game

CHECKPOINT_SECONDS = 20.0
_WRITER = "torch.utils.tensorboard:SummaryWriter"
_PACKAGES = ("snake-gymnasium", "gymnasium", "numba", "numpy")


def train(
    env_id: str,
    algo: str = "ppo",
    *,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    out: str | os.PathLike | None = None,
    recipe: Mapping[str, Any] | None = None,
    self_play: bool = False,
    tensorboard: bool = False,
    progress: bool = True,
    **options: Any,
) -> Path:
    """Train on the game `env_id` with these options, and return the run's folder.

    It runs for `steps` or `minutes`; by default, for the recipe's steps. `recipe` replaces some of
    the recipe's settings. Ctrl-C saves the run as it stands before it interrupts.
    """
    record, options = plan_run(env_id, algo, steps, minutes, seed, recipe or {}, self_play, options)
    record["tensorboard"] = checks.flag("tensorboard", tensorboard)
    return train_as_planned(record, options, Path(out) if out else None, progress)


def train_as_planned(
    record: dict[str, Any], options: dict[str, Any], out: Path | None, progress: bool
) -> Path:
    learner = _new_learner(record, options, None)
    folder = runs.claim_folder(out, f"{find_game(record['env_id']).name}-{record['algo']}")
    with _locked(folder):
        if (folder / runs.RECORD).exists():  # two that started at once both found it empty
            raise ValueError(f"{folder} already holds a run")
        _carry_on(folder, record, learner, progress)
    return folder


def resume(
    run: str | os.PathLike,
    *,
    steps: int | None = None,
    minutes: float | None = None,
    tensorboard: bool = False,
    progress: bool = True,
) -> Path:
    """Go on from a run's last checkpoint, to its goal or to these steps or minutes in all."""
    folder = Path(run)
    runs.read_record(folder)
    with _locked(folder):
        record = runs.read_record(folder)
        if goal := goal_of(steps, minutes):
            record["goal"] = goal
        record["tensorboard"] = tensorboard or record.get("tensorboard", False)
        if runs.is_finished(record):
            raise ValueError(
                f"{folder} has reached its goal, with {record['steps']:,} steps in "
                f"{record['seconds'] / 60:.1f} minutes; give more steps or minutes in all"
            )
        _carry_on(folder, record, _new_learner(record, record["options"], folder), progress)
    return folder


def _new_learner(record: dict[str, Any], options: dict[str, Any], resumed: Path | None) -> Learner:
    # Evaluation seeds come from SeedSequence([seed, episode]); a spawn key gives another stream.
    key = (1, record["steps"]) if resumed else (1,)
    seed = int(np.random.SeedSequence(record["seed"], spawn_key=key).generate_state(1)[0])
    self_play = record.get("self_play", False)
    config = RunConfig(
        record["env_id"], options, record["algo"], recipe_of(record), seed, self_play, resumed
    )
    kind: Any = OnlineLearner
    packages = list(_PACKAGES)
    with needs_extra("train"):
        if config.algo != "neural":
            kind = pkgutil.resolve_name("snake_agents.training.sb3:Sb3Learner")
            packages += ["stable-baselines3", "torch"]
        if record["tensorboard"]:
            pkgutil.resolve_name(_WRITER)
    record["versions"] = {"python": platform.python_version()} | {
        it: version(it) for it in packages
    }
    return kind(config)


def _carry_on(folder: Path, record: dict[str, Any], learner: Learner, shows_progress: bool) -> None:
    title, curve = f"{record['algo'].upper()} on {record['env_id']}", record["curve"]
    columns = (
        *Progress.get_default_columns(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[at]}"),
    )
    bar = Progress(*columns, console=Console(stderr=True), disable=not shows_progress)
    task, saved_at = bar.add_task(title, total=1, at=""), -np.inf
    writer: Any = None

    def show_progress() -> None:
        at = f"score {curve[-1]['score']:.1f}" if curve else ""
        bar.update(task, completed=monitor.progress, at=at)
        if writer and curve and curve[-1]["steps"] == record["steps"]:
            writer.add_scalar("score", curve[-1]["score"], record["steps"])

    def save() -> None:
        learner.save(folder)
        runs.write_record(folder, record)

    def between_updates() -> bool:
        nonlocal saved_at
        if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
            save()
            saved_at = time.monotonic()
        return not interrupted

    monitor = TrainingMonitor(record, show_progress)
    with ExitStack() as stack:
        if record["tensorboard"]:
            writer = pkgutil.resolve_name(_WRITER)(
                folder / runs.TENSORBOARD, purge_step=record["steps"] + 1
            )
            stack.callback(writer.close)
        interrupted = stack.enter_context(_noting_ctrl_c())
        with bar:
            learner.learn(monitor, between_updates)
        save()
        plot_curves({title: curve}, {}, title, folder / runs.CURVE)
    if interrupted:
        bar.console.print(f"Interrupted. To go on: snake train --resume {folder}", markup=False)
        raise KeyboardInterrupt


@contextmanager
def _noting_ctrl_c() -> Iterator[list[int]]:
    """The first Ctrl-C is only noted, so that no model is saved half-way through an update."""
    presses: list[int] = []
    if threading.current_thread() is not threading.main_thread():
        yield presses
        return

    def note(number: int, frame: Any) -> None:
        presses.append(number)
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, note)
    try:
        yield presses
    finally:
        signal.signal(signal.SIGINT, usual)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        lock = FileLock(folder / runs.LOCK, timeout=0).acquire()
    except Timeout:
        raise ValueError(f"another process is training {folder}") from None
    with lock:
        yield
