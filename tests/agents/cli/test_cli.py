import csv
import io
import json
import sys
from pathlib import Path

import pytest

from snake_agents import evaluate
from snake_agents.evaluation import ranking
from snake_agents.evaluation.csv_files import write_csv
from snake_agents.storage.runs import read_record
from snake_agents.support.options import parse_agent_options, parse_grid, parse_settings
from tests.helpers import AGENTS, run_python


def test_eval_prints_every_baseline_best_first(snake):
    rows = [line.split() for line in snake("eval grid --episodes 5 --set size=6").splitlines()]
    rows = [row for row in rows if row and row[0] in AGENTS["grid"] and row[1] != "plays"]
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
        ("serve arena", "has no server"),
        ("sweep grid --vary recipe.gamma=0.9,2", "gamma must be"),
        ("eval grid --set size", "key=value"),
        ("eval grid nobody.py", "there is no file nobody.py"),
        ("eval grid --csv none/a.csv", "there is no folder none"),
        ("eval arena --set opponents=nobody", "none of the agents"),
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
    assert "extra `train`" in output and '"torch>=' in output and "\n" not in output


def test_settings():
    settings = ["wrap=TRUE", "patience=none", "size=(4, 6)", "rewards.death=-5", "level=a/b.txt"]
    assert parse_settings(settings) == {
        "wrap": True,
        "patience": None,
        "size": (4, 6),
        "rewards": {"death": -5},
        "level": "a/b.txt",
    }


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("cross,ring", ["cross", "ring"]),
        ("[cross, ring]", ["cross", "ring"]),
        (
            "astar:budget=9,x=1,neural:layers=8,3,a.py:B",
            ["astar:budget=9,x=1", "neural:layers=8,3", "a.py:B"],
        ),
        ("astar:budget=9,x=1", "astar:budget=9,x=1"),
        ("10x20", (10, 20)),
        ("0x10", (0, 10)),
        ("5,8", (5, 8)),
        ("Yes", True),
        ("off", False),
        ("{food:2, death=-1}", {"food": 2, "death": -1}),
        ("'a,b'", "a,b"),
        ("...", "..."),
        ("Bob's, best\n .H\n", "Bob's, best\n .H\n"),
        ("1e-3", 0.001),
    ],
)
def test_values_are_read_as_typed(text, value):
    assert parse_settings([f"key={text}"]) == {"key": value}


def test_agents_options_and_values_to_vary_are_read_as_typed():
    options = parse_agent_options("layers=8,3,rate=0.1,sides=4x4,on=no,pair=(1,2)")
    assert options == {"layers": (8, 3), "rate": 0.1, "sides": (4, 4), "on": False, "pair": (1, 2)}
    varied = ["size=4x6,8", "level=[cross,ring],maze", "opponents=astar:budget=9,x=1,fuzzy"]
    assert parse_grid(varied) == {
        "size": [(4, 6), 8],
        "level": [["cross", "ring"], "maze"],
        "opponents": ["astar:budget=9,x=1", "fuzzy"],
    }


def test_lists_sides_and_words_reach_the_game(snake):
    quick = "--agent random --episodes 1"
    assert "level=cross,ring, wrap=True" in snake(
        f"eval grid {quick} --set level=cross,ring --set wrap=yes"
    )
    assert "size=(10, 6)" in snake(f"eval grid {quick} --set size=10x6")
    assert "opponents=astar,ppo,fuzzy" in snake(
        f"eval arena {quick} --set opponents=astar,ppo,fuzzy"
    )


@pytest.mark.parametrize("kind", [ValueError, TypeError, ModuleNotFoundError])
def test_a_bug_keeps_its_traceback(snake, monkeypatch, kind):
    def play(*arguments):
        raise kind("a bug")

    monkeypatch.setattr(ranking, "_play_part", play)
    with pytest.raises(kind, match="a bug"):
        snake("eval grid")


def test_a_pipe_that_knows_only_ascii_gets_the_whole_table(snake, monkeypatch):
    Path("zoë.py").write_text("def act(board): raise ValueError('\\x1b[2J\\u2603')")
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "ascii"))
    snake("eval grid zoë.py --agent greedy --episodes 3 --move-timeout 20")
    pipe.seek(0)
    text = pipe.read()
    assert all(it in text for it in ("us/move", "+-", r"zo\xeb.py", r"\x1b[2J\u2603"))
    assert len({len(line) for line in text.splitlines() if "|" in line}) == 1


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    risky, plain = (
        ["=1+1", "+a", "-a", "@a", "\ta", "007", "1e5", "3-4", "TRUE"],
        ["a,b", "1.py", "é"],
    )
    write_csv(tmp_path / "a.csv", ["name", "n"], [(it, -1) for it in risky + plain])
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))[1:]
    assert rows == [[it, "-1"] for it in [f"'{it}" for it in risky] + plain]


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
