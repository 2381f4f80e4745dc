"""A sweep trains from copies, and still gets the data that its code first opens in mid-training."""

import shutil
from pathlib import Path

import pytest

from snake_agents import evaluate, sweep
from snake_agents.storage.late_files import LateFiles
from snake_agents.storage.runs import read_record
from snake_env.support.checks import BadValue
from snake_env.user_files import packing

LATE = """
from pathlib import Path
moves = 0

def act(board):
    global moves
    moves += 1
    if moves >= 100:
        return int((Path(__file__).parent / "data" / "move.txt").read_text())
    return 1
"""


@pytest.fixture(autouse=True)
def code(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("code/data").mkdir(parents=True)
    Path("code/late.py").write_text(LATE)
    for name in ("data/move.txt", "other.txt", ".secret"):
        Path("code", name).write_text("1")


def test_every_run_of_a_sweep_holds_a_file_that_is_opened_late():
    fixed = {"algo": "neural", "steps": 240, "recipe.envs": 2, "opponents": "code/late.py"}
    fixed |= {"max_steps": 20, "snakes": 2}
    result = sweep("arena", {}, "out", fixed=fixed, seeds=2, episodes=1, workers=1)
    assert not result.failures
    shutil.rmtree("code")
    first, second = map(Path, result.rows[0].runs)
    for run in (first, second, second / "best"):
        assert len(evaluate(run, "arena", 20).scores) == 20
    for run in (first, second):
        names = [path.split("/", 2)[2] for path in read_record(run)["bundled"]]
        assert names == ["data/move.txt", "late.py"]


def test_hidden_files_and_too_much_data_are_not_copied(monkeypatch):
    monkeypatch.setattr(packing, "MAX_DATA", 1)
    held = Path("run/held/0").resolve()
    with LateFiles(Path("run"), {"held/0": [Path("code/late.py").resolve()]}):
        assert (held / "data/move.txt").read_text() == "1"
        for name in (".secret", "missing.txt"):
            with pytest.raises(FileNotFoundError):
                (held / name).read_text()
        with pytest.raises(BadValue, match=r"other\.txt"):
            (held / "other.txt").read_text()
