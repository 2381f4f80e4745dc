import atexit
import os
import signal
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from platformdirs import user_cache_dir

from snake_agents.cli import main
from snake_agents.evaluation import workers
from snake_agents.support.garbage import collect_seldom

# Processes with another home share the compiled kernels, and no test writes in the real one.
os.environ["XDG_CACHE_HOME"] = user_cache_dir()
_RECORDS = tempfile.TemporaryDirectory()
atexit.register(_RECORDS.cleanup)
os.environ["XDG_STATE_HOME"] = os.environ["XDG_DATA_HOME"] = _RECORDS.name
os.environ["SB3_LOGDIR"] = _RECORDS.name
os.environ["SNAKE_QUIET"] = "1"  # or what a command prints would depend on its speed
os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
# Each core has a worker of pytest's, against which the threads of torch and BLAS would spin.
# OMP_NUM_THREADS would also keep our own threads and workers from being tested.
os.environ["MKL_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
collect_seldom()  # as the command does, so that it makes no difference whether one has run
settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("quick")

#: These run first, so that the workers end together. test_bounds compiles kernels of its own,
#: while the next ones compile the usual kernels before any new process has to.
LONGEST_FILES = (
    "compiler/test_bounds.py",
    "agents/viewer/test_viewer.py",
    "engine/test_every_game.py",
    "engine/test_user_code.py",
    "agents/training/test_training.py",
    "test_docs.py",
    "agents/evaluation/test_workers.py",
)


def pytest_collection_modifyitems(items):
    places = {Path(__file__).parent / name: place for place, name in enumerate(LONGEST_FILES)}
    items.sort(key=lambda test: places.get(test.path, len(places)))


@pytest.fixture(autouse=True)
def blank_curves(request, monkeypatch):
    """To draw its curve takes longer than all the rest of a short training."""
    if not request.node.get_closest_marker("draws_curves"):
        monkeypatch.setattr(
            "snake_agents.training.session.plot_run",
            lambda curve, scores, title, path: path.touch(),
        )


@pytest.fixture(autouse=True)
def share_light_work(monkeypatch):
    """Tests of threads use small batches, which the caller would soon step alone."""
    monkeypatch.setattr("snake_env.support.threads._LEAST_WORK", 0)


@pytest.fixture(autouse=True)
def forget_written_modules(tmp_path_factory):
    """Many tests write a mine.py or a helper.py, and none may be given another's."""
    before, folder = set(sys.modules), str(tmp_path_factory.getbasetemp())
    yield
    for name in sys.modules.keys() - before:
        if str(getattr(sys.modules[name], "__dict__", {}).get("__file__")).startswith(folder):
            del sys.modules[name]


@pytest.fixture(autouse=True)
def usual_ctrl_c():
    """A background job ignores Ctrl-C, and a library may leave a handler of its own behind."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def snake(monkeypatch, capsys, tmp_path):
    """Runs the command; returns its stdout, or else the line that it fails with."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(workers, "usable_cores", lambda: 1)  # spares most tests a second's start

    def run(line):
        monkeypatch.setattr(sys, "argv", ["snake", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        output = capsys.readouterr().out
        return stop.value.code or output

    return run
