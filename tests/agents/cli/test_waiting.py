"""What a command says while it waits, and how it takes Ctrl-C."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from snake_agents import evaluate
from snake_agents.cli import waiting
from snake_env.support import waits
from snake_env.support.threads import usable_cores

#: Python takes no signal until this returns.
IN_NATIVE_CODE = """
import numpy as np
from snake_env.compiler.jit import kernel

def spin(flag):
    while flag[0] != 1:
        flag[0] += 2

def act(board):
    forever = kernel(spin, flag := np.zeros(1))
    print('begun', flush=True)
    forever(flag)
"""


def start(line, folder, **environment):
    """As a terminal starts it: in a group of its own, which takes Ctrl-C."""
    return subprocess.Popen(
        [sys.executable, "-m", "snake_agents", *line.split()],
        cwd=folder,
        env=os.environ | {waiting.QUIET: ""} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def test_a_wait_in_a_worker_is_told_once_and_on_stderr_whatever_the_temporary_folder(tmp_path):
    (tmp_path / "heavy.py").write_text("import time\ntime.sleep(3)")
    (tmp_path / "a.py").write_text("def act(board):\n    import heavy\n    return 0")
    line = "eval grid --agent a.py --agent random --move-timeout 0 --workers 2"
    (folder := tmp_path / ("long" * 30)).mkdir()  # too long for the name of a socket
    output, said = start(f"{line} --episodes 1 --json", tmp_path, TMPDIR=str(folder)).communicate()
    assert len(json.loads(output)["agents"]) == 2
    assert said.count("snake: loading libraries...\n") == 1


def test_a_reason_lasts_for_its_block():
    with waits.waiting_for("one"), waits.waiting_for(lambda: ""), waits.waiting_for(lambda: "two"):
        assert waits.reasons() == ["one", "two"]
    assert waits.reasons() == []


@pytest.mark.skipif(sys.platform == "win32", reason="it has no process groups")
@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_ends_a_command_that_is_in_compiled_code_and_all_its_processes(tmp_path, workers):
    (tmp_path / "a.py").write_text(IN_NATIVE_CODE)
    line = f"eval grid --agent a.py --agent random --move-timeout 0 --workers {workers}"
    with start(line, tmp_path) as command:
        assert "begun\n" in iter(command.stderr.readline, "")
        family = psutil.Process(command.pid).children(recursive=True)
        os.killpg(command.pid, signal.SIGINT)
        output, said = command.communicate(timeout=60)  # once no process holds the pipes
    assert command.returncode == 130 and len(family) >= 2 * (workers - 1) and output == ""
    assert all(it.startswith("snake: ") for it in said.splitlines()), said


def test_no_process_outlives_a_command_that_is_killed(tmp_path):
    (tmp_path / "a.py").write_text(IN_NATIVE_CODE)
    line = "eval grid --agent a.py --agent random --move-timeout 0 --workers 2"
    with start(line, tmp_path) as command:
        assert "begun\n" in iter(command.stderr.readline, "")
        command.kill()
        assert command.communicate(timeout=60)[0] == ""  # once no process holds the pipes


@pytest.mark.skipif(sys.platform == "win32", reason="it has no process groups")
def test_ctrl_c_in_compiled_code_still_names_resume(tmp_path):
    (tmp_path / "a.py").write_text(IN_NATIVE_CODE)
    line = "bench --agent a.py --task walls --move-timeout 0 --workers 1"
    with start(line, tmp_path) as command:
        assert "begun\n" in iter(command.stderr.readline, "")
        os.killpg(command.pid, signal.SIGINT)
        assert command.communicate(timeout=60)[1].count("--resume") == 1


@pytest.mark.skipif(usable_cores() == 1, reason="it needs two cores")
def test_by_default_a_command_plays_in_workers(tmp_path):
    (tmp_path / "a.py").write_text(
        "import os\ndef act(board):\n    print(os.getpid())\n    return 0"
    )
    line = "eval grid a.py --agent greedy --move-timeout 0 --episodes 2 --json"
    command = start(line, tmp_path, **{waiting.QUIET: "1"})
    output, said = command.communicate()
    (player,) = set(said.split())
    assert int(player) != command.pid
    assert json.loads(output)["agents"][0]["mean_score"] == evaluate("greedy", "grid", 2).mean_score


def test_a_mistake_is_all_that_a_parallel_command_says(tmp_path):
    command = start("eval grid walls alice.py --workers 2", tmp_path, **{waiting.QUIET: "1"})
    (said,) = command.communicate()[1].splitlines()
    assert said.startswith("snake: ") and "BrokenPipe" not in said


@pytest.mark.skipif(sys.platform == "win32", reason="it has no process groups")
def test_code_with_its_own_handler_takes_its_time_until_a_second_ctrl_c(tmp_path):
    (tmp_path / "a.py").write_text(
        "from signal import SIGINT, default_int_handler, signal\n"
        "import time\n"
        "def act(board):\n"
        "    signal(SIGINT, lambda *_: signal(SIGINT, default_int_handler))\n"
        "    time.sleep(0.3), print('begun', flush=True), time.sleep(999)"
    )
    with start("eval grid --agent a.py --move-timeout 0 --workers 1", tmp_path) as command:
        for awaited in ("begun", "press Ctrl-C again"):
            assert any(awaited in it for it in iter(command.stderr.readline, ""))
            os.killpg(command.pid, signal.SIGINT)
        assert command.wait(60) == 130
