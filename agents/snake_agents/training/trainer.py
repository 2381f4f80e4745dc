"""Trains a policy and saves it as a run."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from snake_agents.sources.parse import pool_in
from snake_agents.sources.source import AgentLike
from snake_agents.storage import runs
from snake_agents.storage.bundle import Bundle, store
from snake_agents.support.ctrl_c import noting_ctrl_c
from snake_agents.support.files import LOCK, locked
from snake_agents.support.trust import trusting
from snake_agents.training.learner import POOL, SOAP
from snake_agents.training.plan import goal_in_record, goal_of, plan_run, recipe_of, with_pool
from snake_agents.training.run_folder import RunFolder
from snake_agents.training.session import Session
from snake_env.engine.registry import find_game
from snake_env.support import checks
from snake_env.support.caller import phrased, quoted
from snake_env.support.notebook import in_notebook

if TYPE_CHECKING:
    from snake_agents.training.sb3.callbacks import Callbacks

#: What a run can leave if it is killed before its first checkpoint, besides drafts.
_BEFORE_A_CHECKPOINT = (LOCK, runs.HELD, runs.RECORD, runs.TENSORBOARD, POOL, SOAP)


def train(
    env_id: str,
    algo: str | None = None,
    *,
    init: AgentLike | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    out: str | os.PathLike | None = None,
    recipe: Mapping[str, object] | None = None,
    self_play: bool = False,
    pool: Sequence[AgentLike] | None = None,
    callback: "Callbacks | None" = None,
    tensorboard: bool = False,
    device: str = "cpu",
    trust: bool = False,
    progress: bool = True,
    **options: object,
) -> RunFolder:
    """Train on the game `env_id` with these options, and return the run's folder as a `Path`.

    `algo` names the algorithm, by default "ppo". It runs for `steps` or `minutes`; by default, for
    the steps of its recipe, the settings that were tuned for the game. `recipe` replaces some of
    those. `init` is a run, a model, plain weights or "ppo" to start from, whose algorithm and
    options are then the defaults.

    `callback` is what SB3's `learn` takes. It finds the held-out scores so far in
    `locals["curve"]`. If it returns False, or on Ctrl-C or an interrupt of a notebook's kernel, the
    run is saved as it stands.

    With `self_play` it trains against itself. `pool` lists opponents of which each episode draws
    one. `out` is the folder, by default a new one under runs/, and with `tensorboard` it gets logs.
    `trust` lets policies that others trained run the code that they hold. `progress` shows a bar,
    and in a notebook the curve too.
    """
    with trusting(trust):
        goal, options = goal_of(steps, minutes), with_pool(env_id, options, pool)
        plan = plan_run(env_id, algo, options, recipe or {}, goal, self_play, init=init)
        record = plan.record
        record["seed"] = checks.seed(seed)
        record["tensorboard"] = checks.flag("tensorboard", tensorboard)
        bundle, name = plan.held, f"{find_game(env_id).name}-{record['algo']}"
        with bundle.watching():
            session = Session(
                record, plan.options, plan.recipe, device, start=plan.start, callback=callback
            )
            bundle.catch_up()
            with _claimed(Path(out) if out else None, name) as folder:
                store(folder, record, bundle)
                runs.write_record(folder, record)
                _run_until_ctrl_c(session, folder, progress, bundle)
    if progress and bundle:
        names = sorted({path.split("/", 2)[2] for path in bundle})
        stream = sys.stdout if in_notebook() else sys.stderr  # a notebook shows stderr as an error
        print(f"{folder / runs.HELD} has copies of {', '.join(names)}", file=stream)
    return RunFolder(folder)


def resume(
    run: str | os.PathLike,
    *,
    steps: int | None = None,
    minutes: float | None = None,
    callback: "Callbacks | None" = None,
    tensorboard: bool = False,
    device: str = "cpu",
    trust: bool = False,
    progress: bool = True,
) -> RunFolder:
    """Go on from a run's last checkpoint, to its goal or to these steps or minutes in all.

    A run that someone else trained with code of their own needs `trust`. A run does not keep its
    `callback`, so give that again.
    """
    folder = Path(run)
    runs.read_record(folder)
    runs.check_no_links(folder)
    with trusting(trust), _locked(folder):
        record = runs.read_record(folder)
        if goal := goal_in_record(goal_of(steps, minutes)):
            record["goal"] = goal
        record["tensorboard"] = tensorboard or record.get("tensorboard", False)
        if runs.is_finished(record):
            raise checks.BadValue(
                f"{folder} has reached its goal, with {record['steps']:,} steps in "
                f"{record['seconds'] / 60:.1f} minutes; give more steps or minutes in all"
            )
        _run_until_ctrl_c(session_in(folder, record, device, callback=callback), folder, progress)
    return RunFolder(folder)


def session_in(
    folder: Path,
    record: runs.Record,
    device: str,
    threads: int | None = None,
    callback: "Callbacks | None" = None,
) -> Session:
    """A session that goes on from the folder's checkpoint, or from its seed if it has none."""
    is_alone = record.get("self_play") and not pool_in(record["options"].get("opponents"))
    options = runs.options_of(folder, skip=["opponents"] if is_alone else [])
    resumed = folder if record["steps"] or "init" in record else None
    return Session(record, options, recipe_of(folder), device, threads, resumed, callback=callback)


def _run_until_ctrl_c(
    session: Session, folder: Path, shows_progress: bool, bundle: Bundle | None = None
) -> None:
    with noting_ctrl_c() as presses:  # so that no model is saved half-way through an update
        session.run(folder, shows_progress, lambda: bool(presses), bundle)
    if presses:
        call = phrased(
            command=f"snake train --resume {quoted(folder.as_posix())}",
            python=f"snake_agents.resume({folder.as_posix()!r})",
        )
        is_finished = runs.is_finished(runs.read_record(folder))
        advice = f"The run is whole, in {folder}" if is_finished else f"To go on: {call}"
        print(f"Interrupted. {advice}", file=sys.stderr)
        raise KeyboardInterrupt


@contextmanager
def _claimed(out: Path | None, name: str) -> Iterator[Path]:
    """Yields a locked, empty folder for a new run. It reuses one that has no checkpoint."""
    if out and (out / LOCK).is_file() and _holds_no_checkpoint(out):
        folder = out
    else:
        folder = runs.claim_folder(out, name)
    runs.check_no_links(folder)
    with _locked(folder):
        if not _holds_no_checkpoint(folder):  # two that started at once both found it empty
            raise checks.BadValue(f"{folder} already holds a run")
        for path in folder.iterdir():
            if path.is_dir():
                shutil.rmtree(path)
            elif path.name != LOCK:
                path.unlink()
        yield folder


def _holds_no_checkpoint(folder: Path) -> bool:
    names = [path.name for path in folder.iterdir() if not path.name.startswith(".draft-")]
    has_trained = runs.RECORD in names and runs.read_record(folder)["steps"] > 0
    return not has_trained and all(name in _BEFORE_A_CHECKPOINT for name in names)


def _locked(folder: Path) -> AbstractContextManager:
    return locked(folder, f"another process is training {folder}")
