"""Windows replaces no file that a program has open. Here `Path.replace` refuses as it does."""

from pathlib import Path

import pytest

from snake_agents import resume, train
from snake_agents.storage.runs import read_record
from snake_agents.support import files
from snake_agents.training import held_out, session


@pytest.fixture
def in_use(monkeypatch, tmp_path):
    """For each name of a file, how many more times it is refused."""

    def replace(source, target):
        if target.exists() and refusals.get(target.name):
            refusals[target.name] -= 1
            error = PermissionError(13, "Access is denied")
            error.winerror = 32 if source == target else 5
            raise error
        return usual(source, target)

    refusals, usual = {}, Path.replace
    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(files, "PATIENCE", 0)
    monkeypatch.chdir(tmp_path)
    return refusals


def test_a_file_that_is_soon_closed_is_waited_for(in_use, monkeypatch):
    monkeypatch.setattr(files, "PATIENCE", 60)
    files.write_files(Path(), {"a": b"old"})
    in_use["a"] = 2
    files.write_files(Path(), {"a": b"new"})
    assert files.files_under(Path()) == {"a": b"new"} and not in_use["a"]


def test_an_output_that_is_open_is_refused_before_the_work(in_use):
    Path("marks.csv").touch()
    in_use["marks.csv"] = 1
    with pytest.raises(ValueError, match=r"marks\.csv is open in another program"):
        files.check_output(Path("marks.csv"), (".csv",))


@pytest.mark.parametrize("name", ["net.npz", "progress.csv", "run.json"])
def test_a_resume_leaves_a_checkpoint_that_is_open_as_it_is(in_use, snake, name):
    run = train("grid", "neural", steps=999, out="run", progress=False)
    before, in_use[name] = files.files_under(run), 1
    assert f"{name} is open in another program" in snake("train --resume run --steps 2000")
    assert files.files_under(run) == before
    assert read_record(resume(run, steps=2000, progress=False))["steps"] >= 2000


def test_a_training_outlasts_a_file_that_is_open_and_loses_nothing(in_use, monkeypatch, capsys):
    def between_updates(self):
        goes_on, in_use["progress.csv"] = usual(self), 4
        return goes_on

    usual = session.Session._between_updates
    monkeypatch.setattr(session.Session, "_between_updates", between_updates)
    monkeypatch.setattr(session, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(held_out, "_SHARE", 1e9)
    # The best point is then one that a refused checkpoint should have saved.
    monkeypatch.setattr(held_out.HeldOutGames, "finish", lambda *_: None)
    run = train("grid", "neural", steps=160, out="run", recipe={"envs": 16}, size=5, progress=False)
    record = read_record(run)
    assert record["steps"] == 160 and not in_use["progress.csv"]
    assert read_record(run / "best")["curve"][-1] == record["best"]
