import os
import sys

import pytest
from hypothesis import settings

from snake_agents.cli import main
from snake_agents.evaluation import workers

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
