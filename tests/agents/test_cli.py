import json
from pathlib import Path

import pytest

from snake_agents import evaluate
from snake_agents.base.runs import read_record
from snake_agents.base.settings import parse_settings
from tests.helpers import AGENTS, run_python


def test_eval_prints_every_baseline_best_first(snake):
    rows = [line.split() for line in snake("eval grid --episodes 5 --set size=6").splitlines()]
    rows = [row for row in rows if row and row[0].rstrip("*") in AGENTS["grid"]]
    scores = [float(row[1]) for row in rows]
    assert len(rows) == len(AGENTS["grid"]) and scores == sorted(scores, reverse=True)


def test_json_holds_what_evaluate_reports(snake):
    line = (
        "eval SnakeGrid-v0 --agent random --agent astar --episodes 7 --seed 2 --set size=5,8 --json"
    )
    best = json.loads(snake(line))["agents"][0]
    assert best["agent"] == "astar"
    assert best["mean_score"] == evaluate("astar", "grid", 7, 2, size=(5, 8)).mean_score


def test_eval_shows_the_work_of_searches(snake):
    output = snake("eval grid --agent astar --search --episodes 1 --set level=>H..*#")
    assert output.split("out of budget")[1].split()[1] == "astar"


def test_train_ranks_its_run_and_eval_takes_the_runs_options(snake):
    trained = json.loads(
        snake("train grid --steps 600 --set size=5 --out [b]a --episodes 3 --json")
    )
    assert {row["agent"] for row in trained["agents"]} == {"[b]a", "astar", "greedy", "random"}
    table = snake("eval grid [b]a --episodes 3")
    assert "size=(5, 5)" in table and "[b]a" in table and "greedy" in table
    snake("train grid --algo dqn --steps 600 --out other --episodes 1")
    assert "different size" in snake("eval grid [b]a other")
    assert "size=4" in snake("eval grid [b]a other --set size=4 --episodes 1")


def test_list_shows_games_options_and_agents(snake):
    output = snake("list")
    assert all(word in output for word in ("SnakeGridWalls-v0", "start_length", "heuristic"))
    assert json.loads(snake("list walls --json"))[0]["options"]["food"]["default"] == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("eval chess", "unknown game 'chess'"),
        ("watch grid --record out.avi", "must end in .gif or .mp4"),
        ("serve arena", "only colony"),
        ("sweep grid --vary recipe.gamma=0.9,2", "gamma must be"),
        ("eval grid --set size", "key=value"),
        ("eval grid --set size=big", "size must be a whole number"),
        ("eval grid --set seed=1", "no option 'seed'"),
        ("eval grid --agent nobody", "none of the agents"),
        ("eval grid --agent astar:budget=0", "budget"),
        ("eval grid .", "is not a run"),
        ("train grid --episodes 0", "episodes"),
        ("train grid --algo sarsa", "algo must be one of"),
    ],
)
def test_bad_input_gives_one_line(snake, line, message):
    error = snake(line)
    assert error.startswith("snake: ") and message in error and "\n" not in error


def test_a_missing_extra_names_the_command_that_installs_it():
    output = run_python("""
        import sys, snake_agents.cli
        sys.modules["torch"], sys.argv = None, ["snake", "train", "grid"]
        try:
            snake_agents.cli.main()
        except SystemExit as stop:
            print(stop.code)
    """)
    assert output.endswith('run: pip install ".[train]"') and "\n" not in output


def test_settings():
    settings = ["wrap=TRUE", "patience=none", "size=(4, 6)", "rewards.death=-5", "level=a/b.txt"]
    assert parse_settings(settings) == {
        "wrap": True,
        "patience": None,
        "size": (4, 6),
        "rewards": {"death": -5},
        "level": "a/b.txt",
    }


def test_resume_takes_the_first_command_again_but_no_other_settings(snake):
    first = "train grid --algo neural --set size=5 --set rewards.food=2 --out run --episodes 1"
    snake(f"{first} --steps 100")
    assert "already exists" in snake(first)
    assert "another size" in snake(f"{first} --set size=6 --steps 200 --resume")
    assert "another algo" in snake("train grid --resume run --algo ppo")
    for line, steps in ((f"{first} --resume", 256), ("train --resume run", 512)):
        snake(f"{line} --steps {steps}")
        assert read_record(Path("run"))["steps"] == steps


def test_plot_and_duel_draw_pictures(snake):
    snake("train colony --algo neural --steps 9000 --out $a$ --episodes 1")
    snake("plot $a$ --out curves.svg --episodes 2")
    assert all(word in Path("curves.svg").read_text() for word in ("$a$", "greedy", "random"))
    assert "Verdict: greedy wins" in snake("duel colony random greedy --seeds 3 --set max_steps=60")
    assert Path("duel-1.png").read_bytes().startswith(b"\x89PNG")


def test_the_table_says_who_learns_as_it_plays(snake):
    table = snake("eval colony --episodes 2")
    assert "neural*" in table and "greedy*" not in table and "* learns as it plays" in table
