"""Trains a policy and saves it as a run."""

import dataclasses
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import Progress, TextColumn, TimeElapsedColumn

from snake_agents import runs
from snake_env.core import checks
from snake_env.core.extras import needs_extra
from snake_env.core.registry import SHORT_NAMES, find_id, game_type

with needs_extra("train"):
    import torch

    from snake_agents.training.coach import Coach, Point
    from snake_agents.training.curve import save_curve
    from snake_agents.training.recipes import RECIPES, sees_images
    from snake_env.sb3 import make_vec_env

_PACKAGES = ("snake-gymnasium", "gymnasium", "numba", "numpy", "stable-baselines3", "torch")
# SB3 sets these up again on loading, and warns if it finds its own choice of buffer there.
_NOT_SAVED = ("_last_obs", "_last_original_obs", "replay_buffer_class", "replay_buffer_kwargs")
# Evaluation seeds come from SeedSequence([seed, episode]); a spawn key gives another stream.
_TRAINING_STREAM = (1,)


def train(
    env_id: str,
    algo: str = "ppo",
    *,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    out: str | os.PathLike | None = None,
    progress: bool = True,
    **options: Any,
) -> Path:
    """Train on the game `env_id` with these options, and return the run's folder.

    It runs for `steps` or `minutes`; by default, for the recipe's steps. Ctrl-C saves the run as
    it stands before it interrupts.
    """
    env_id, seed = find_id(env_id), checks.seed(seed)
    recipes = RECIPES[game_type(env_id).name]
    recipe = recipes[checks.choice("algo", algo, recipes)]
    if steps is not None and minutes is not None:
        raise ValueError("give steps or minutes, not both")
    if minutes is not None and checks.number("minutes", minutes) <= 0:
        raise ValueError(f"minutes must be above 0, not {minutes}")
    steps = recipe.steps if steps is None else checks.whole("steps", steps, 1, 2**62)
    options = recipe.options | options
    if isinstance(options["rewards"], dict):
        options["rewards"] = recipe.options["rewards"] | options["rewards"]
    env = make_vec_env(env_id, recipe.envs, threads=1, **options)
    stream = np.random.SeedSequence(seed, spawn_key=_TRAINING_STREAM)
    model = recipe.new_model(env, int(stream.generate_state(1)[0]))
    folder = runs.claim_folder(Path(out) if out else None, f"{SHORT_NAMES[env_id]}-{algo}")

    title = f"{algo.upper()} on {env_id}"
    columns = (
        *Progress.get_default_columns(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[at]}"),
    )
    bar = Progress(*columns, console=Console(stderr=True), disable=not progress)
    task = bar.add_task(title, total=1, at="")

    def show(share: float, curve: list[Point]) -> None:
        bar.update(task, completed=share, at=f"score {curve[-1].score:.1f}" if curve else "")

    coach = Coach(recipe, steps, None if minutes is None else 60 * minutes, show)

    def save() -> None:
        model.save(folder / runs.MODEL, exclude=_NOT_SAVED)
        record = {
            "env_id": env_id,
            "options": env.batch.game.options(),
            "algo": algo,
            "recipe": dataclasses.asdict(recipe),
            "seed": seed,
            "steps": model.num_timesteps,
            "seconds": round(coach.elapsed, 2),
            "versions": {"python": platform.python_version()}
            | {it: version(it) for it in _PACKAGES},
            "curve": [point._asdict() for point in coach.curve],
        }
        runs.write_record(folder, record)
        save_curve(coach.curve, title, folder / runs.CURVE)

    try:
        with bar, _torch_tuned_for(sees_images(env)):
            model.learn(2**62, coach, log_interval=None)
    except KeyboardInterrupt:
        save()
        bar.console.print(f"Interrupted. The run so far is in {folder}", markup=False)
        raise
    save()
    return folder


@contextmanager
def _torch_tuned_for(sees_images: bool) -> Iterator[None]:
    """Small dense nets run faster without oneDNN and the checks on action distributions.

    They gain little from a second thread, and lose much to it when other programs are running.
    """
    distribution, threads = torch.distributions.Distribution, torch.get_num_threads()
    validates, onednn = distribution._validate_args, torch.backends.mkldnn.enabled
    distribution.set_default_validate_args(False)
    if not sees_images:
        torch.set_num_threads(1)
        torch.backends.mkldnn.enabled = False  # type: ignore[assignment]
    try:
        yield
    finally:
        distribution.set_default_validate_args(validates)
        torch.set_num_threads(threads)
        torch.backends.mkldnn.enabled = onednn
