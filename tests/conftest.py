import atexit
import os
import sys
import tempfile

import pytest
from hypothesis import settings
from platformdirs import user_cache_dir

from snake_agents.cli import main
from snake_agents.evaluation import workers

# Processes with another home share the compiled kernels, and no test writes in the real one.
os.environ["XDG_CACHE_HOME"] = user_cache_dir()
_RECORDS = tempfile.TemporaryDirectory()
atexit.register(_RECORDS.cleanup)
os.environ["XDG_STATE_HOME"] = os.environ["XDG_DATA_HOME"] = _RECORDS.name
os.environ["SB3_LOGDIR"] = _RECORDS.name
os.environ["SNAKE_QUIET"] = "1"  # or what a command prints would depend on its speed
os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("quick")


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
