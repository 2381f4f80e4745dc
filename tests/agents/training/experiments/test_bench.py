import csv
import dataclasses
import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import A2C

import snake_env
from snake_agents import bench, evaluate, train
from snake_agents.evaluation.suite.results import Results
from snake_agents.evaluation.suite.tasks import REFERENCE_SCORES, SETTINGS, SUITE, scale_of
from snake_env.engine.registry import make_game
from snake_env.support.checks import BadValue
from tests.helpers import AGENTS, DATA, GRID

SMALL = {"seeds": 1, "episodes": 3, "quick": True, "workers": 1}
BLIND = """
class Blind:
    def __init__(self, env):
        self.turn = env.action_space.n - 1
    def predict(self, observation):
        return (self.turn if observation[7] > 0 else 0), None
"""


@pytest.fixture(autouse=True)
def small_budgets(monkeypatch):
    for name, suite_task in SUITE.items():
        task = dataclasses.replace(suite_task.task, steps=100_000)
        monkeypatch.setitem(SUITE, name, suite_task._replace(task=task))


def rows_of(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("name", SUITE)
def test_a_task_fixes_its_observation_and_rewards_and_has_its_yardsticks(name):
    suite_task, figures = SUITE[name], json.loads(REFERENCE_SCORES.read_bytes())[name]
    game = make_game(suite_task.task.env_id, **suite_task.task.options)
    assert suite_task.task.options["obs"] == game.config.obs
    assert suite_task.task.options["rewards"] == game.config.rewards
    assert not {"stray", "approach"} & {key for key, it in game.config.rewards.items() if it}
    assert (
        make_game(suite_task.task.env_id, **suite_task.options("test")).options() != game.options()
    )
    for setting in SETTINGS:
        assert set(figures[setting]) >= set(AGENTS[game.name]) - {"ppo", "neural"}
        assert scale_of(name, setting).best > scale_of(name, setting).random + 1


@pytest.mark.parametrize("name", [it for it in SUITE if "layout" in SUITE[it].task.options])
def test_no_test_level_has_the_walls_of_a_training_level(name):
    levels = []
    for setting in SETTINGS:
        options = SUITE[name].options(setting) | {"obs": "ego"}
        envs = gym.make_vec(GRID, 15 * options["num_levels"], **options)
        envs.reset(seed=0)
        levels.append({it.walls.tobytes() for it in envs.board})
        assert len(levels[-1]) == options["num_levels"]
    assert not levels[0] & levels[1]


def test_the_command_scores_trains_what_is_missing_and_plots(snake):
    line = "bench --algo neural --agent astar --task mazes --task memory --quick --seeds 2"
    line += " --episodes 5 --out out"
    data = json.loads(snake(f"{line} --json --csv copy.csv"))
    astar = next(it for it in data["agents"] if it["agent"] == "astar")
    assert [it["iqm"] for it in data["agents"]] == sorted(it["iqm"] for it in data["agents"])[::-1]
    played = evaluate("astar", GRID, 5, 1, **SUITE["mazes"].options("test")).mean_score
    scale = data["tasks"]["mazes"]["test"]
    mazes, memory = (astar["tasks"][it]["test"] for it in ("mazes", "memory"))
    assert mazes["scores"][1] == played
    assert mazes["scaled"][1] == (played - scale["random"]) / (scale["best"] - scale["random"])
    assert memory == {"scores": [None, None], "scaled": [0, 0]}
    assert astar["iqm"] == min(mazes["scaled"]) / 2

    rows = rows_of("out/scores.csv")
    assert rows == rows_of("copy.csv") and len(rows) == 2 * 2 * 2 * 2
    kept, lost = sorted(Path("out").glob("neural-mazes-*"))
    assert json.loads((kept / "run.json").read_text())["options"]["start_level"] == 0
    stamp = (kept / "net.npz").stat().st_mtime_ns
    shutil.rmtree(lost)
    table = snake(line)
    assert "test IQM" in table and "gives only the observation" in table
    assert "new levels" in table and "Gaps" in table and "* reads the board" in table
    told = astar["tasks"]["mazes"]
    gaps = np.subtract(told["train"]["scaled"], mazes["scaled"])
    assert [told["gap"], *told["gap_interval"]] == pytest.approx([gaps.mean(), *sorted(gaps)])
    assert rows_of("out/scores.csv") == rows and (kept / "net.npz").stat().st_mtime_ns == stamp

    shutil.copytree("out", "twin")
    snake("plot out twin --out both.svg")
    assert all(it in Path("both.svg").read_text() for it in ("astar (twin)", "mazes", "IQM"))
    assert "only with other benches" in snake(f"plot out {kept}")
    Path("twin/bench.json").write_text('{"suite": 1}')
    assert "is not the results of a bench" in snake("plot twin")


def test_results_of_version_1_keep_their_scale_and_are_not_mixed_with_todays(snake):
    stored = DATA / "bench-suite-1"
    results = Results.load(stored)
    assert results.title.startswith("Suite v1,")
    assert results.scores("ppo")[0, 0] == (1.48 - 0.02) / (2.555 - 0.02)
    snake(f"plot {stored} --out old.svg")
    assert "Suite v1" in Path("old.svg").read_text()
    bench(agents=["greedy"], tasks=["battle"], out="new", **SMALL)
    assert "is of suite v3" in snake(f"plot {stored} new")


def test_a_task_that_is_gone_keeps_its_scale_and_one_that_changed_is_not_described_as_todays():
    stored = Results.load(DATA / "bench-suite-2")
    local = stored.entries[0]._replace(task="local", scores={"train": 0.04, "test": 112.175})
    results = dataclasses.replace(stored, entries=[*stored.entries, local])
    assert (local.scaled("train"), local.scaled("test")) == (0, 1)
    assert results.scale("walls", "test").best == 115.86
    assert "local" in str(results) and "more walls" not in str(results)


def test_stored_results_of_version_3_keep_their_scale():
    stored = DATA / "bench-suite-3"
    scaled = [float(row["scaled"]) for row in rows_of(stored / "scores.csv")]
    entries = Results.load(stored).entries
    assert [entry.scaled(it) for entry in entries for it in SETTINGS] == pytest.approx(scaled)


def test_a_function_is_told_only_the_training_setting_and_any_library_can_answer(tmp_path):
    told = []

    def stock(task):
        told.append(vars(task) | {"options": dict(task.options)})
        envs = snake_env.sb3.make_vec_env(task.env_id, 2, seed=task.seed, **task.options)
        task.options.clear()
        return A2C("MlpPolicy", envs).learn(20)

    results = bench(stock, out=tmp_path, tasks=["memory"], **SMALL | {"seeds": 2})
    task = SUITE["memory"].task
    assert told == [vars(task) | {"steps": task.steps // 20, "seed": it} for it in (0, 1)]
    assert told[0]["options"]["show_food_every"] == 8
    assert [(it.agent, it.steps, set(it.scores)) for it in results.entries] == [
        ("stock", 20, {"train", "test"})
    ] * 2


@pytest.mark.parametrize("move_timeout", [None, 20])
def test_the_memory_task_gives_the_observation_alone(tmp_path, monkeypatch, move_timeout):
    monkeypatch.chdir(tmp_path)
    sources = {
        "blind.py": BLIND,
        "act.py": "def act(board): return 0",
        "peeks.py": BLIND.replace("env.action_space.n", "env.unwrapped.board.length"),
    }
    for name, source in sources.items():
        Path(name).write_text(source)
    results = bench(
        agents=list(sources), tasks=["mazes", "memory"], move_timeout=move_timeout, **SMALL
    )
    notes = {it.agent: it.note for it in results.entries if it.task == "memory"}
    assert notes["blind.py"] == ""
    assert all("gives only the observation" in notes[it] for it in ("act.py", "peeks.py"))
    assert not any(it.note for it in results.entries if it.task == "mazes")


def test_an_edited_trainer_trains_anew_and_an_overrun_budget_is_noted(snake):
    source = "import snake_agents\ndef fit(task):\n    return snake_agents.train({})"
    line = "bench --algo mine.py:fit --task walls --seeds 1 --quick --episodes 2"
    for steps, has_note in (("99", False), ("task.steps + 20_000", True)):
        arguments = f"task.env_id, 'neural', steps={steps}, progress=False, **task.options"
        Path("mine.py").write_text(source.format(arguments))
        assert ("more steps than the task allows" in snake(line)) == has_note


def test_a_run_plays_the_tasks_board_and_not_its_own(tmp_path):
    run = train("grid", "neural", steps=99, out=tmp_path / "run", size=4, food=9, progress=False)
    other = train("grid", "neural", steps=99, out=tmp_path / "other", obs="local", progress=False)
    (entry,) = bench(agents=[run], tasks=["walls"], out=tmp_path / "out", **SMALL).entries
    options = {"size": 12, "food": 3} | SUITE["walls"].options("test")
    assert entry.scores["test"] == evaluate(run, "walls", 3, **options).mean_score
    with pytest.raises(BadValue, match=r"can play no task; on memory: .*of its own"):
        bench(agents=[other], tasks=["memory"], out=tmp_path / "out", **SMALL)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--algo pop", "algo must be one of"),
        ("--agent a-star", "none of the agents"),
        ("--agent nobody.py", "there is no file"),
        ("--task maze", "a task must be one of walls"),
        ("--set size=8", "belong to the task"),
        ("--set recipe.gamma=7", "gamma must be"),
        ("--agent random --set recipe.frames=2", "need one of our algorithms"),
        ("--seeds 0", "at least 1"),
        ("--csv nowhere/scores.csv", "no folder"),
    ],
)
def test_a_mistake_is_named_before_any_work(snake, arguments, message):
    assert message in snake(f"bench {arguments}")
    assert not Path("runs").exists()


def test_a_sweep_writes_tidy_tables_and_is_plotted_by_setting(snake):
    line = "sweep grid --algo neural --steps 3000 --seeds 2 --episodes 4 --out out --json --vary"
    rows = json.loads(snake(f"{line} recipe.learning_rate=0.1,0.5"))["rows"]
    table = rows_of("out/scores.csv")
    assert [
        (float(it["recipe.learning_rate"]), int(it["seed"]), float(it["score"])) for it in table
    ] == [
        (row["settings"]["recipe.learning_rate"], seed, score)
        for row in rows
        for seed, score in enumerate(row["scores"])
    ]
    points = [
        it
        for it in rows_of("out/curves.csv")
        if (it["run"], it["games"]) == (table[0]["run"], "held-out")
    ]
    curve = json.loads(Path(table[0]["run"], "run.json").read_text())["curve"]
    np.testing.assert_equal([float(it["score"]) for it in points], [it["score"] for it in curve])
    snake("plot out --out curves.svg --episodes 2")
    words = ("recipe.learning_rate=0.5", "PolyCollection", "astar")
    assert all(it in Path("curves.svg").read_text() for it in words)
    snake(f"{line} size=4,5")
    snake("plot out --out curves.pdf")
    assert Path("curves.pdf").read_bytes().startswith(b"%PDF")
