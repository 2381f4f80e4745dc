"""Writing a user's files: on a full disk, through links, and where it is not allowed."""

import contextlib
import ctypes
import errno
import os
import stat
import sys
from pathlib import Path

import pytest

from snake_agents.evaluation import plots, tournaments
from snake_agents.support.files import first_free, write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it sets Linux's limits")
EVAL = "eval grid --agent greedy --episodes 40"
WATCH = "watch grid --agent zigzag --set size=4 --last 3"
TOURNAMENT = "tournament arena hunter random --seeds 1 --set max_steps=20"
WRITERS = {
    "out.csv": f"{EVAL} --csv",
    "out.gif": f"{WATCH} --record",
    "out.mp4": f"{WATCH} --record",
    "out.png": f"{TOURNAMENT} --plot",
}


@contextlib.contextmanager
def full_disk():
    """No file can grow past 1,000 bytes, in this process or in those that it starts."""
    import resource

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@contextlib.contextmanager
def read_only(path):
    """Root ignores a file's mode, so this thread gives up that right (CAP_DAC_OVERRIDE)."""
    libc, mode = ctypes.CDLL(None), path.stat().st_mode
    header, rights = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, rights) == 0
    usual = rights[0]
    rights[0] &= ~2
    assert libc.capset(header, rights) == 0
    path.chmod(0o555)
    try:
        yield
    finally:
        path.chmod(mode)
        rights[0] = usual
        libc.capset(header, rights)


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_keeps_its_link_and_mode_and_survives_a_full_disk(snake, name):
    (target := Path("target")).touch(0o640)
    Path(name).symlink_to(target)
    snake(f"{WRITERS[name]} {name}")
    good = target.read_bytes()
    assert Path(name).is_symlink() and stat.S_IMODE(target.stat().st_mode) == 0o640
    assert len(good) > 1000
    with full_disk():
        said = snake(f"{WRITERS[name]} {name}")
    assert said.startswith("snake: ") and name in said and ".draft" not in said
    assert target.read_bytes() == good and sorted(os.listdir()) == [name, "target"]  # noqa: PTH208


def test_a_link_that_came_in_a_folder_is_replaced_and_not_followed(tmp_path):
    (mine := tmp_path / "mine").write_text("mine")
    for name in ("run.json", "curve.png"):
        (tmp_path / name).symlink_to(mine)
    write_files(tmp_path, {"run.json": b"{}"})
    plots.plot_run([], [], "a run", tmp_path / "curve.png")
    assert mine.read_text() == "mine" and (tmp_path / "run.json").read_text() == "{}"
    (tmp_path / "plot-1.png").symlink_to("nowhere")
    assert first_free(str(tmp_path / "plot"), ".png").name == "plot-2.png"


def test_a_pipe_or_a_protected_file_is_not_replaced(snake):
    os.mkfifo("pipe.csv")
    assert "pipe.csv is no ordinary file" in snake(f"{EVAL} --csv pipe.csv")
    Path("marks.csv").write_text("mine")
    with read_only(Path("marks.csv")):
        assert "marks.csv cannot be written" in snake(f"{EVAL} --csv marks.csv")


@pytest.mark.parametrize(
    "line",
    [
        TOURNAMENT,
        f"{TOURNAMENT} --out .",
        "duel arena hunter random",
        "sweep grid --algo neural --steps 300 --out .",
        "bench --agent greedy --task walls --out .",
    ],
)
def test_a_read_only_folder_is_refused_before_any_game(snake, tmp_path, monkeypatch, line):
    monkeypatch.setattr(tournaments.Organizer, "try_out", lambda _: pytest.fail("it played"))
    with read_only(tmp_path):
        assert "cannot be written: Permission denied" in snake(line)


def test_a_tournament_prints_its_table_though_its_picture_fails(snake, monkeypatch):
    def fail(result, path):
        printed.append(sys.stdout.getvalue())
        raise OSError(errno.ENOSPC, "No space left on device")

    printed = []
    monkeypatch.setattr(tournaments, "plot_tournament", fail)
    assert "No space left" in snake(TOURNAMENT)
    assert "rating" in printed[0] and "hunter" in printed[0]
