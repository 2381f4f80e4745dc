"""One stretch of training in a run's folder: its checkpoints, its curve and its logs."""

import errno
import pkgutil
import platform
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from snake_agents.evaluation.plots import plot_run
from snake_agents.profiles.algorithms import ALGORITHMS
from snake_agents.profiles.recipes import Recipe
from snake_agents.storage import runs
from snake_agents.storage.bundle import Bundle, note_as_own
from snake_agents.storage.runs import Point
from snake_agents.support.files import FileInUse, files_under, replacing_files, write_files
from snake_agents.support.options import Options
from snake_agents.training.figures import Figures
from snake_agents.training.held_out import BEST, BY_WAY, HeldOutGames
from snake_agents.training.learner import RunConfig, new_learner
from snake_agents.training.monitor import TrainingMonitor
from snake_agents.training.progress import progress_of
from snake_agents.training.run_folder import title_of
from snake_agents.training.start import Start
from snake_env.support import checks
from snake_env.support.caller import phrased
from snake_env.support.extras import needs_extra
from snake_env.support.waits import notice

if TYPE_CHECKING:
    from torch.utils.tensorboard import SummaryWriter

    from snake_agents.training.sb3.callbacks import Callbacks

CHECKPOINT_SECONDS = 20.0
#: How often in a run it is checked for divergence and logged.
_LOG_POINTS = 100
_PACKAGES = ("snake-gymnasium", "gymnasium", "numba", "numpy")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Diverged(checks.BadValue):
    """Training stopped because its numbers overflowed. The run keeps its last good checkpoint."""


@contextmanager
def _threads_silent_on_full_disk() -> Iterator[None]:
    """Hide the traceback of TensorBoard's thread on a full disk. Its writer raises that too."""
    usual = threading.excepthook

    def report(failure: threading.ExceptHookArgs) -> None:
        if getattr(failure.exc_value, "errno", None) not in _NO_ROOM:
            usual(failure)

    threading.excepthook = report
    try:
        yield
    finally:
        threading.excepthook = usual


class Session:
    def __init__(
        self,
        record: runs.Record,
        options: Options,
        recipe: Recipe,
        device: str,
        threads: int | None = None,
        resumed: Path | None = None,
        start: Start | None = None,
        callback: "Callbacks | None" = None,
    ) -> None:
        """Set up the learner. This writes nothing, so that bad input leaves no folder."""
        # `evaluate` draws on SeedSequence([seed, episode]); a spawn key gives another stream.
        key = (1, record["steps"]) if resumed else (1,)
        seed = int(np.random.SeedSequence(record["seed"], spawn_key=key).generate_state(1)[0])
        algo, self_play = record["algo"], record.get("self_play", False)
        config = RunConfig(
            record["env_id"], options, algo, recipe, seed, self_play, device, threads, resumed
        )._replace(start=start, callback=callback)
        self._figures = Figures(resumed, record["steps"])
        self._new_writer = None
        with needs_extra("train"):
            versions = {name: version(name) for name in (*_PACKAGES, *ALGORITHMS[algo].packages)}
            if record["tensorboard"]:
                self._new_writer = pkgutil.resolve_name("torch.utils.tensorboard:SummaryWriter")
        record["versions"] = {"python": platform.python_version()} | versions
        self._record, self._monitor = record, TrainingMonitor(record)
        self._learner = new_learner(config)
        self._held_out = HeldOutGames(config, record, self._learner, self._on_point)
        self._writer: SummaryWriter | None = None
        self._saved_at, self._saved_steps = -np.inf, record["steps"]
        self._log_points_passed = int(self._monitor.progress * _LOG_POINTS)
        self._at_last_log = record["steps"], record["seconds"]

    def run(
        self,
        folder: Path,
        shows_progress: bool,
        is_interrupted: Callable[[], bool] = lambda: False,
        bundle: Bundle | None = None,
    ) -> None:
        """Train to the record's goal. Each checkpoint adds what the bundle's code has opened."""
        self._folder, self._is_interrupted, self._bundle = folder, is_interrupted, bundle
        try:
            self._run(shows_progress)
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise
            raise OSError(
                f"{folder} could not be saved: {error.strerror}. It keeps its checkpoint of step "
                f"{self._saved_steps:,}; make room, and resume it"
            ) from None

    def _run(self, shows_progress: bool) -> None:
        record, folder = self._record, self._folder
        with ExitStack() as stack:
            stack.callback(self._held_out.close)
            if self._new_writer:
                stack.enter_context(_threads_silent_on_full_disk())
                logs = folder / runs.TENSORBOARD
                writer = self._new_writer(logs, purge_step=record["steps"] + 1)
                self._writer = stack.enter_context(writer)
            self._show = stack.enter_context(progress_of(record, folder, shows_progress))
            self._show_progress()
            stack.enter_context(np.errstate(over="ignore", invalid="ignore"))  # `Diverged` tells
            self._learn()
            self._on_mark()
            self._save_when_free(self._save)
            self._show(self._monitor.progress, "playing the last policy")
            self._held_out.finish(self._is_interrupted)
            self._show_progress()
            self._save_when_free(self._save_record)
            self._save_when_free(self._save_curve)

    def _save_curve(self) -> None:
        record = self._record
        with replacing_files(self._folder) as draft:
            training = record.get("training_curve", [])
            plot_run(record["curve"], training, title_of(record), draft / runs.CURVE)

    def _learn(self) -> None:
        try:
            self._learner.learn(self._monitor, self._between_updates)
        except Diverged:
            raise
        except Exception as error:  # NaN first shows as some error, in torch or in the env
            if isinstance(error, FloatingPointError) or not self._learner.is_finite():
                raise self._divergence() from None
            raise

    def _between_updates(self) -> bool:
        if (log_points := int(self._monitor.progress * _LOG_POINTS)) > self._log_points_passed:
            self._log_points_passed = log_points
            self._on_mark()
        if time.monotonic() - self._saved_at >= CHECKPOINT_SECONDS:
            self._save_unless_in_use()
        self._held_out.advance(self._monitor)
        self._show_progress()
        return not self._is_interrupted()

    def _show_progress(self) -> None:
        curve = self._record["curve"]
        self._show(self._monitor.progress, f"score {curve[-1]['score']:.1f}" if curve else "")

    def _check_finite(self) -> None:
        if not self._learner.is_finite():
            raise self._divergence()

    def _divergence(self) -> Diverged:
        rate = phrased(command="--set recipe.learning_rate", python='recipe={"learning_rate": ...}')
        return Diverged(
            f"training diverged: by step {self._record['steps']:,} its numbers were no longer "
            f"finite. The run keeps its checkpoint of step {self._saved_steps:,}. "
            f"Try smaller rewards, or a lower rate with {rate}"
        )

    def _on_mark(self) -> None:
        self._check_finite()
        now = self._record["steps"], self._record["seconds"]
        if (score := self._monitor.take_score()) is not None:
            self._record.setdefault("training_curve", []).append({"steps": now[0], "score": score})
            self._log({"rollout/score": score}, *now)
        steps, seconds = np.subtract(now, self._at_last_log)
        if seconds > 0:
            self._at_last_log = now
            self._log(self._learner.metrics() | {"time/fps": steps / seconds}, *now)

    def _on_point(self, point: Point) -> None:
        figures = {key: point[key] for key in ("score", "win_rate", *BY_WAY) if key in point}
        self._log(figures, point["steps"], point["seconds"])

    def _log(self, figures: dict[str, float], steps: float, seconds: float) -> None:
        self._figures.add(steps, figures | {"seconds": seconds})
        if self._writer:
            for name, figure in figures.items():
                self._writer.add_scalar(name, figure, steps)

    def _save(self) -> None:
        self._check_finite()
        with self._checkpoint() as draft:
            self._learner.save(draft)
        self._saved_at, self._saved_steps = time.monotonic(), self._record["steps"]

    def _save_unless_in_use(self) -> None:
        """On Windows, a look at progress.csv in Excel must not end a training."""
        try:
            self._save()
        except FileInUse as error:
            if self._saved_at == -np.inf:  # it has only just begun, so nothing is lost
                raise
            notice(f"{error}, so no checkpoint is saved for now")
            self._saved_at = time.monotonic()

    def _save_when_free(self, save: Callable[[], None]) -> None:
        """The end of a training waits for as long as it takes, since it has no later chance."""
        while True:
            try:
                return save()
            except FileInUse as error:
                self._show(self._monitor.progress, f"waiting, since {error}")

    def _save_record(self) -> None:
        with self._checkpoint():
            pass

    @contextmanager
    def _checkpoint(self) -> Iterator[Path]:
        """A folder for new files, which join the run together with its record and its best."""
        folder, record = self._folder, self._record
        # Records go last, so that none tells of files that are not there.
        with replacing_files(folder, last=runs.RECORD) as draft:
            yield draft
            self._figures.save(draft)
            self._held_out.save_best(draft)
            held = files_under(folder, runs.HELD)
            if self._bundle:
                self._bundle.catch_up()
                held = self._bundle | held
                note_as_own(record, held)
            if held:
                record["bundled"] = sorted(held)
            if (draft / BEST).is_dir() or (folder / BEST).is_dir():
                held |= {f"{BEST}/{name}": content for name, content in held.items()}
            missing = [name for name in held if not (folder / name).is_file()]
            write_files(draft, {name: held[name] for name in missing})
            runs.write_record(draft, record)
        self._held_out.note_best_saved()
