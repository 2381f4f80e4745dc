"""One bad file never stops the others."""

import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from snake_agents import duel, evaluate, match
from snake_agents.evaluation.shipping import Payload
from snake_agents.evaluation.tournaments import playing
from snake_agents.play import stopwatch
from snake_agents.play.failures import Failed, Failure
from snake_agents.play.games import failures_in, rollouts
from snake_agents.play.guard import guard, inside, launcher, process
from snake_agents.play.rollout import one_a_seat
from snake_agents.sources.parse import parse_agent
from snake_agents.support.files import write_files
from tests.helpers import ARENA, GRID

#: Each stands in a function that has circled for three steps.
FAULTS = {
    "1 / 0": ("error", "ZeroDivisionError"),
    "return 'north'": ("illegal", "'north' is no move"),
    "return": ("illegal", "None is no move"),
    "sys.exit(3)": ("error", "SystemExit"),
    "raise KeyboardInterrupt": ("error", "KeyboardInterrupt"),
    "input()": ("error", "EOFError"),
    "act(board)": ("error", "RecursionError"),
    "os._exit(0)": ("error", "crashed or exited"),
    "signal.raise_signal(signal.SIGSEGV)": ("error", "Segmentation fault"),
    "while True: pass": ("timeout", "did not answer in time"),
    "sum(range(10**15))": ("timeout", "did not answer in time"),
}
# Long enough that no move of a sound agent misses it on a loaded machine.
TIMEOUT = 0.5


@pytest.fixture(autouse=True)
def in_a_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def faulty(fault, when="board.hunger == 3", name="faulty.py"):
    head = "import os, random, signal, sys, time\nkept = []\n"
    Path(name).write_text(f"{head}def act(board):\n if {when}:\n  {fault}\n return 'left'\n")
    return name


def sound(name="sound.py"):
    return faulty("pass", name=name)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_ends_its_episode_and_no_other(fault):
    expected, starts = evaluate(sound(), GRID, 3, wrap=True), []
    evaluate(lambda board: starts.append(board.food) or 0, GRID, 2, max_episode_steps=1, wrap=True)
    when = f"board.hunger == 3 and tuple(board.food[0]) == {tuple(map(int, starts[1][0]))}"
    report = evaluate(faulty(fault, when), GRID, 3, move_timeout=TIMEOUT, wrap=True)
    cause, message = FAULTS[fault]
    assert report.causes.tolist() == ["starved", cause, "starved"]
    assert report.steps.tolist() == [expected.steps[0], 3, expected.steps[2]]
    assert (report.failure.episode, report.failure.step) == (1, 3)
    assert message in report.failure.message
    holds_the_gil = fault.startswith("sum")
    if cause != "illegal" and "_exit" not in fault and (process.HAS_SIGTERM or not holds_the_gil):
        assert 'faulty.py", line 5' in report.failure.traceback
        assert "snake_agents" not in report.failure.traceback


def test_a_stack_keeps_the_letters_of_a_path():
    file = faulty("while True: pass", name="Zo\xeb \u86c7.py")
    failure = evaluate(file, GRID, 1, move_timeout=TIMEOUT, wrap=True).failure
    assert f'{file}", line 5' in failure.traceback


def test_a_guard_works_without_fork_or_signals(monkeypatch, request):
    """macOS spawns its processes, and Windows has no SIGTERM either."""
    monkeypatch.setattr(launcher, "FORKS", False)
    monkeypatch.setattr(process, "HAS_SIGTERM", False)
    Path("socket.py").write_text("1 / 0")  # no process may take it for the library's
    spawning = launcher.Launcher()
    request.addfinalizer(spawning._close)
    monkeypatch.setattr(process, "launcher", lambda: spawning)
    file = faulty("while '--multiprocessing-fork' in sys.orig_argv: pass")
    failure = evaluate(file, GRID, 1, move_timeout=TIMEOUT, wrap=True).failure
    assert (failure.cause, failure.step) == ("timeout", 3)
    assert 'faulty.py", line 5' in failure.traceback and "snake_agents" not in failure.traceback


def test_the_score_so_far_outlasts_a_kill():
    file = faulty("os._exit(0)", "board.score == 2 or 0")
    Path(file).write_text(Path(file).read_text().replace("'left'", "'forward'"))
    report = evaluate(file, GRID, 1, level=">H**.*", move_timeout=20)
    assert (report.scores[0], report.returns[0], report.causes[0]) == (2, 2, "error")


def test_runaway_memory_is_an_error(monkeypatch):
    monkeypatch.setattr(process, "MOST_MEMORY", 2**26)
    file = faulty("while True: kept.append(bytes([1]) * 2**20); time.sleep(0.001)")
    assert "of memory" in evaluate(file, GRID, 1, wrap=True, move_timeout=20).failure.message


def test_an_agent_that_always_hangs_is_given_up():
    file = faulty("time.sleep(99)", "board.hunger")
    report = evaluate(file, GRID, 2000, move_timeout=0.05, wrap=True)
    assert set(report.causes) == {"timeout"} and report.unplayed == 2000 - guard.STRIKES


def test_loading_and_warming_up_are_timed_apart():
    Path("slow_helper.py").write_text("import time; time.sleep(0.7)")
    Path("slow.py").write_text(
        "import time, numba\n"
        "time.sleep(0.7)\n"
        "@numba.njit\n"
        "def turn(n): return len(str(n) + 'x') - 1\n"
        "def act(board):\n"
        " if board.hunger == 0: time.sleep(0.7)\n"
        " if board.hunger == 2: turn(1)\n"
        " if board.hunger == 4: import slow_helper\n"
        " return 'left'\n"
    )
    report = evaluate("slow.py", GRID, 1, max_episode_steps=6, wrap=True, move_timeout=TIMEOUT)
    assert report.causes.tolist() == ["time"]


def test_a_move_that_comes_late_is_refused():
    watch = object.__new__(stopwatch.GuardedStopwatch)
    vars(watch).update(_shared=[0, 0], _timeout=-1, _has_moved=True, seconds=0)
    with pytest.raises(stopwatch.TooSlow):
        watch.move(abs, 1)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def act(board)", "SyntaxError"),
        ("import no_such_module", "ModuleNotFoundError"),
        ("def action(board): pass", "has no function act"),
        ("OPTIONS = {'size': 5}\nact = print", "no option 'size'"),
        ("OPTIONS = {'actions': 'any'}\nact = print", "actions must be one of"),
        ("import os; os._exit(1)", "crashed"),
        ("raise SystemExit", "SystemExit"),
    ],
)
def test_a_file_that_does_not_load_is_a_row(code, message):
    Path("broken.py").write_text(code)
    report = evaluate("broken.py", GRID, 3, move_timeout=20)
    assert report.summary()["causes"] == {"error": 3} and report.unplayed == 3
    assert message in report.failure.message and report.failure.where == "while loading"


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        (b"def act(board): return board.foods", "The board has body, "),
        (b"open('weights.txt')", "Path(__file__).parent / 'weights.txt'"),
        ("act = print".encode("utf-16"), "Save the file as UTF-8"),
    ],
)
def test_a_usual_mistake_comes_with_its_cure(code, advice):
    write_files(Path("class"), {"alice.py": code, "weights.txt": b""})
    assert advice in evaluate("class/alice.py", GRID, 1, move_timeout=20).failure.message


def test_code_in_another_form_is_not_taken_for_a_model(snake):
    Path("mine.py.txt").touch()
    assert "must end in .py" in snake("eval grid mine.py.txt")
    assert "must end in .py" in snake("eval arena --agent random --set opponents=mine.py.txt")


@pytest.mark.parametrize("fault", ["1 / 0", "return 7", "os._exit(0)", "while True: pass"])
def test_a_fault_in_a_seat_forfeits_the_game(fault):
    file, cause = faulty(fault, "board.steps == 3"), FAULTS.get(fault, ["illegal"])[0]
    options = {"snakes": 2, "max_steps": 20}
    result = duel("fuzzy", file, ARENA, 1, move_timeout=TIMEOUT, **options)
    assert result.share == 1 and not result.failures[0]
    assert [(it.cause, it.step) for it in result.failures[1]] == [(cause, 3)] * 2


def test_the_others_play_on_and_a_seat_that_always_crashes_is_given_up():
    Path("sound.py").write_text("def act(board): return 'left'")
    files = (faulty("os._exit(0)", "board.steps"), "sound.py")
    agents, failed = [parse_agent(file, ARENA, 20) for file in files], []
    for part, rollout in rollouts(
        one_a_seat(agents), {"snakes": 2, "max_steps": 9}, 0, [4, 9, 2, 7]
    ):
        assert list(rollout.steps())[-1] == 9
        failed += [(one.episode, other) for one, other in failures_in(rollout, part)]
    assert [side.is_given_up for side in rollout.sides] == [True, False]
    assert failed == [(4, None), (9, None), (2, None), (7, None)]
    result = match(agents, ARENA, 2, snakes=2, max_steps=9)
    assert result.counts["error"].tolist() == [[1, 0]] * 2 and result.failures[1] is None


@pytest.mark.parametrize(("fault", "played"), [("pass", 1), ("1 / 0", 3)])
def test_a_trial_ends_with_its_first_sound_game(fault, played):
    file = faulty(f"open('calls', 'a').write('x'); {fault}", "not board.steps")
    agents = [parse_agent(file, ARENA, 20), parse_agent("random", ARENA)]
    payload = Payload.of(agents, {"snakes": 2, "max_steps": 3}, False)
    (failure,) = playing._play_trial("mine", payload, 2, 0).failures
    assert len(Path("calls").read_text()) == played and bool(failure) == (played > 1)


def test_an_opponent_that_fails_is_named_and_no_score_is_given(snake):
    file = faulty("1 / 0", "board.steps == 3")
    Path("sound.py").write_text("def act(board): return 'left'")
    for agent in ("fuzzy", "sound.py"):
        line = snake(f"eval arena --agent {agent} --episodes 1 --set opponents={file}")
        assert line.startswith(
            "snake: the opponent faulty.py failed: error in episode 0, at step 3"
        )


def test_one_command_ranks_good_and_broken_files(snake):
    names = [
        sound("=good.py"),
        faulty("1 / 0"),
        faulty("print('{'); os.write(1, b'}')", "board.hunger == 1", "x.py"),
    ]
    Path("broken.py").write_text("print('loading'); def")
    line = f"eval grid {' '.join(names)} broken.py --agent astar --episodes 4"
    line += " --set wrap=yes --move-timeout 20"
    rows = {it["agent"]: it for it in json.loads(snake(f"{line} --json --csv all.csv"))["agents"]}
    assert list(rows) == ["astar", "=good.py", "x.py", "faulty.py", "broken.py"]
    assert rows["broken.py"]["causes"] == rows["faulty.py"]["causes"] == {"error": 4}
    assert rows["astar"]["lead"]["is_real"] and not rows["=good.py"]["lead"]["is_real"]
    with Path("all.csv").open(newline="") as file:
        episodes = list(csv.DictReader(file))
    assert len(episodes) == 20 and episodes[4]["agent"] == "'=good.py"
    assert [int(it["seed"]) for it in episodes[:4]] == evaluate("astar", GRID, 4).seeds.tolist()
    table = snake(line)
    assert "faulty.py: error in episode 0, at step 3: ZeroDivisionError" in table
    assert "broken.py: error while loading: SyntaxError" in table and "1 / 0" in table


@pytest.mark.skipif(sys.platform == "win32", reason="there an open file keeps its name")
def test_nothing_outlives_a_killed_command(monkeypatch, request):
    scratch = tempfile.TemporaryDirectory()  # the workers' socket would not fit under tmp_path
    request.addfinalizer(scratch.cleanup)
    monkeypatch.setenv("TMPDIR", scratch.name)
    for name in ("a.py", "b.py"):
        faulty("print('stuck', flush=True); time.sleep(999)", name=name)
    line = "eval grid --agent a.py --agent b.py --workers 2 --set wrap=on --move-timeout 999"
    command = [sys.executable, "-m", "snake_agents", *line.split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as parent:
        heard = b""
        while heard.count(b"stuck") < 2:
            heard += parent.stderr.readline() or pytest.fail(heard.decode())
        assert not list(Path(scratch.name).glob("snake-*"))  # so no kill can leave a file behind
        family = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
        parent.stderr.read()  # ends once no process holds the pipe
    assert len(family) >= 4


@pytest.mark.skipif(sys.platform == "win32", reason="there an open file keeps its name")
def test_a_process_that_is_ended_at_once_leaves_no_file():
    started = process.GuardedProcess(parse_agent(sound(), GRID, 1), 0, True)
    assert os.fstat(started._file.fileno()).st_nlink == 0
    started.close()


def test_a_file_that_hangs_as_it_loads_is_waited_for_once(monkeypatch):
    asked = []

    def hang(self, request):
        asked.append(request)
        raise Failed(Failure("timeout", ""))

    monkeypatch.setattr(process.GuardedProcess, "ask", hang)
    result = duel("fuzzy", sound(), ARENA, 2, move_timeout=1, max_steps=5)
    assert len(asked) == 1 and len(result.failures[1]) == 4
    assert str(result.failures[1][0]) == "timeout while loading: it did not finish loading"


def test_a_stack_is_written_past_the_shared_numbers_wherever_the_file_stood():
    size = 8 + inside.KEPT
    with tempfile.TemporaryFile(buffering=0) as file:
        file.truncate(size)
        numbers, _ = inside.map_shared(file, size)
        os.write(file.fileno(), b"a stack")
        assert numbers.tolist() == [0]
