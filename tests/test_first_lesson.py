import importlib.util
import subprocess

import nbformat
import pytest

import snake_agents
from tests.helpers import ROOT

LESSON = ROOT / "examples" / "first_lesson.ipynb"


def test_the_lessons_safe_moves_avoid_walls():
    cells = nbformat.read(LESSON, 4).cells
    (source,) = (cell.source for cell in cells if "def is_safe" in cell.source)
    exec(source.partition("by_hand")[0], scope := {})
    level = ".....\n>H#*.\n....."
    report = snake_agents.evaluate(scope["nearest"], "grid", 1, actions="absolute", level=level)
    assert report.scores[0] > 0


@pytest.fixture
def install(monkeypatch, tmp_path):
    """Runs the first cell as if the package were missing. Returns what pip is asked to install."""
    monkeypatch.chdir(tmp_path)
    cell = next(cell for cell in nbformat.read(LESSON, 4).cells if cell.cell_type == "code")

    def run(source, status=0):
        asked = []

        def pip(command, **options):
            asked.append(command[-1])
            return subprocess.CompletedProcess(command, status, "", "pip's reason")

        with monkeypatch.context() as patch:
            patch.setattr(importlib.util, "find_spec", lambda name: None)
            patch.setattr(subprocess, "run", pip)
            exec(cell.source.replace('SOURCE = ""', f"SOURCE = {source!r}"), {})
        return asked

    return run


def test_the_first_cell_installs_only_from_a_wheel_or_a_url(install, tmp_path):
    with pytest.raises(FileNotFoundError, match="Upload the wheel"):
        install("")
    (wheel := tmp_path / "snake_gymnasium-1.0-py3-none-any.whl").touch()
    for source, url in {
        "": wheel.as_uri(),
        "snake-gymnasium": (tmp_path / "snake-gymnasium").as_uri(),
        "https://example.org/a.git": "git+https://example.org/a.git",
        "git+ssh://git@example.org/a": "git+ssh://git@example.org/a",
    }.items():
        assert install(source) == [f"snake-gymnasium[train] @ {url}"]
    with pytest.raises(RuntimeError, match="pip's reason"):
        install("", status=1)
