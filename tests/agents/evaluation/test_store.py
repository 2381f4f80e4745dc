"""When a sweep, a bench or a tournament reuses a result, and what it leaves alone."""

import io
import json
import shutil
from contextlib import redirect_stderr
from pathlib import Path

import pytest

from snake_agents import bench, evaluate, sweep, tournament, train
from snake_agents.evaluation.store import Layout, open_store
from snake_agents.evaluation.suite.results import Results
from snake_agents.training.experiments.sweeps import finished_runs
from snake_env.support.checks import BadValue
from tests.helpers import DATA

ARENA = {"snakes": 2, "max_steps": 60, "food": 100}
COMMANDS = {
    "sweep": "sweep grid --algo neural --steps 300 --seeds 1 --episodes 2",
    "bench": "bench --agent greedy --task walls --seeds 1 --quick --episodes 2",
    "tournament": "tournament arena hunter random --seeds 1 --set max_steps=20",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bench_mine(agent, monkeypatch, **more):
    """The trainer's answer comes from an environment variable, which no digest could cover."""
    monkeypatch.setenv("MY_AGENT", agent)
    if not Path("mine.py").exists():
        Path("mine.py").write_text("import os\ndef fit(task): return os.environ['MY_AGENT']\n")
    small = {"tasks": ["walls"], "seeds": 2, "episodes": 2, "quick": True, "workers": 1}
    return bench("mine.py:fit", **{"out": "out"} | small | more)


def interrupt(*_):
    raise KeyboardInterrupt


def tables():
    paths = (path for path in Path("out").iterdir() if path.is_file())
    kept_open = ("attempt.json", "games.jsonl", "trials.jsonl")
    return {path.name: path.read_bytes() for path in paths if path.name not in kept_open}


def test_users_code_runs_again_unless_it_is_resumed_and_its_files_are_the_same(monkeypatch):
    broken = bench_mine("random", monkeypatch, agents=["astar"])
    mended = bench_mine("greedy", monkeypatch, agents=["astar"])
    assert (broken.reused, mended.reused) == (0, 2)
    assert mended.iqm("mine.py:fit").value > broken.iqm("mine.py:fit").value + 0.05
    resumed = bench_mine("random", monkeypatch, agents=["astar"], resume=True)
    assert (resumed.reused, resumed.entries) == (4, mended.entries)
    Path("mine.py").write_text("def fit(task): return 'random'")
    edited = bench_mine("greedy", monkeypatch, agents=["astar"], resume=True)
    assert (edited.reused, edited.entries) == (2, broken.entries)


def test_resuming_continues_the_latest_attempt_and_keeps_the_tables_until_it_ends(
    monkeypatch, capsys
):
    bench_mine("random", monkeypatch)
    finished = tables()
    with pytest.raises(KeyboardInterrupt):
        bench_mine("greedy", monkeypatch, on_run=interrupt)
    assert "resume=True" in capsys.readouterr().err and tables() == finished
    with pytest.raises(BadValue, match="a task must be"):  # a mistake begins no attempt
        bench_mine("greedy", monkeypatch, tasks=["wall"])
    resumed = bench_mine("greedy", monkeypatch, resume=True)
    assert resumed.reused == 1
    assert resumed.entries == bench_mine("greedy", monkeypatch, out="new").entries


def test_a_sweep_with_a_users_reward_trains_again_beside_its_last_runs():
    source = f"PAY = float(Path({str(Path('pay.txt').resolve())!r}).read_text())\n"
    Path("pay.py").write_text(
        "from pathlib import Path\n" + source + "def pay(board, events): return PAY"
    )

    def run(pay, **more):
        Path("pay.txt").write_text(str(pay))
        fixed = {"algo": "neural", "steps": 100, "rewards": "pay.py:pay"}
        return sweep("grid", {}, "out", fixed=fixed, seeds=1, episodes=1, workers=1, **more)

    first, finished = run(1).rows[0].runs, tables()
    with pytest.raises(KeyboardInterrupt):
        run(2, on_run=interrupt)
    assert tables() == finished and finished_runs(Path("out")) == {"as given": [Path(*first)]}
    resumed = run(2, resume=True)
    assert resumed.reused == 1 and resumed.rows[0].runs != first
    assert run(3).reused == 0


def test_a_tournament_sees_a_module_that_was_installed_since(monkeypatch):
    Path("late.py").write_text(
        "def act(board):\n    if board.steps > 2:\n        import os; os.environ['MY_MODULE']\n"
        "    return 0"
    )

    def play(**more):
        return tournament(["late.py", "hunter", "random"], "arena", 1, out="out", **ARENA | more)

    def forfeits(result):
        return sum(sum(row.causes.values()) for row in result.agents)

    assert forfeits(play()) == 4
    finished = tables()
    monkeypatch.setenv("MY_MODULE", "there")
    with pytest.raises(KeyboardInterrupt):
        play(progress=interrupt, food=99)
    assert tables() == finished
    result = play()
    assert (forfeits(result), result.played, result.reused) == (0, 4, 2)


def test_a_run_is_users_code_only_if_it_names_some():
    Path("pay.py").write_text("def pay(board, events): return 1.0")
    train("arena", "neural", steps=50, out="plain", progress=False, **ARENA)
    train("arena", "neural", steps=50, out="own", rewards="pay.py:pay", progress=False, **ARENA)
    entrants = ["plain", "own", "random"]
    reused = [tournament(entrants, "arena", 1, out="out", **ARENA).reused for _ in range(2)]
    assert reused == [0, 2]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_says_how_many_results_it_reused(snake, command):
    line, count = f"{COMMANDS[command]} --out out", 2 if command == "tournament" else 1
    with redirect_stderr(io.StringIO()) as said:
        output = snake(line)
    assert "reused 0" in (output + said.getvalue()).lower()
    assert json.loads(snake(f"{line} --resume --json"))["reused"] == count


def test_a_tournament_with_no_folder_cannot_resume(snake):
    assert "give it with --out" in snake(f"{COMMANDS['tournament']} --resume")


def test_a_sweeps_seed_chooses_the_scoring_games():
    fixed = {"algo": "neural", "steps": 3000}
    for seed in (0, 1):  # both train seed 1
        result = sweep("grid", {}, "out", fixed=fixed, seeds=2 - seed, seed=seed, workers=1)
        run, score = result.rows[0].runs[-1], result.rows[0].scores[-1]
        scores = [evaluate(run, "grid", 100, games).mean_score for games in (seed, 1 - seed)]
        assert score == scores[0] != scores[1]


@pytest.mark.parametrize(
    ("command", "name"),
    [
        *(("sweep", name) for name in ("scores.csv", "curves.csv", "sweep.json", "attempt.json")),
        *(("bench", name) for name in ("scores.csv", "bench.png", "bench.json")),
        *(("tournament", name) for name in ("games.csv", "games.jsonl", "tournament.json")),
    ],
)
def test_a_file_that_is_not_the_commands_own_is_not_overwritten(snake, command, name):
    Path(name).write_text('{"mine": 1}')
    assert snake(f"{COMMANDS[command]} --out .").startswith(f"snake: {name} is not ")
    assert {path.name: path.read_text() for path in Path().iterdir()} == {name: '{"mine": 1}'}


def test_a_folder_belongs_to_one_command(snake):
    snake(f"{COMMANDS['bench']} --out out")
    assert "out holds a bench" in snake(f"{COMMANDS['sweep']} --out out")
    shutil.copytree(DATA / "sweep-format-1", "old")
    assert "scores.csv is not from a bench" in snake(f"{COMMANDS['bench']} --out old")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_folder_takes_one_command_at_a_time(snake, command):
    with open_store(Path("out"), Layout(command, "index", print, ()), resume=False):
        assert "another process is writing to out" in snake(f"{COMMANDS[command]} --out out")


def test_no_link_in_a_folder_is_written_through(snake):
    line = f"{COMMANDS['tournament']} --out out"
    snake(line)
    Path("thesis.txt").write_text("mine")
    for name in ("games.csv", "cross-table.png", "games.jsonl"):
        Path("out", name).unlink()
        Path("out", name).symlink_to("../thesis.txt")
        assert ("is a link" in snake(line)) == (name == "games.jsonl")
    assert Path("thesis.txt").read_text() == "mine"


def test_a_sweep_of_the_last_release_is_plotted_and_takes_a_new_sweep(snake):
    shutil.copytree(DATA / "sweep-format-1", "old")
    snake("plot old --out old.svg --episodes 1 --agent random")
    assert all(name in Path("old.svg").read_text() for name in ("obs=ego", "obs=tabular"))
    assert json.loads(snake(f"{COMMANDS['sweep']} --out old --resume --json"))["reused"] == 0
    assert evaluate("old/neural-c706d538bc-seed0", "grid", 2).mean_score == 2


def test_a_bench_of_the_last_release_is_plotted_and_takes_a_new_bench(snake):
    shutil.copytree(DATA / "bench-suite-2", "old")
    stored = Results.load(Path("old"))
    snake("plot old --out old.svg")
    assert "Suite v2" in Path("old.svg").read_text()
    data = json.loads(snake(f"{COMMANDS['bench']} --out old --json"))
    assert (stored.suite, data["suite"], data["reused"]) == (2, 3, 0)
