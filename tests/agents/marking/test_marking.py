import csv
import json
import re
import shlex
import sys
from pathlib import Path

import gymnasium as gym
import pytest
from matplotlib.ft2font import FT2Font

from snake_agents import evaluate, tournament
from snake_agents.cli import main
from snake_agents.evaluation.episodes import play_with_evidence
from snake_agents.evaluation.tournaments.stored_games import stored_game
from snake_agents.marking.marks import Marks
from snake_agents.marking.pages import student_page
from snake_agents.sources.parse import parse_agent
from snake_agents.sources.submissions.classes import parse_agents
from snake_agents.support.files import files_under, write_files
from snake_env.support.fonts import fonts_for
from tests.helpers import ARENA, BATTLE, GRID, ROOT, run_python

STARTER = (ROOT / "examples" / "agents" / "grid.py").read_text("utf-8")
QUICK = "--agent greedy --agent random --episodes 12 --move-timeout 20 --workers 1"
FAILING = "def act(board):\n    print('<i>', board.score)\n    assert board.score < 2, '<b>'"
CLASS = {
    "student-01/agent.py": f"open('log.txt', 'w').close()\n{STARTER}",
    "student-02/bot.py": STARTER.replace("def act(board):", FAILING),
    "=学生 03.pdf": "",
    "student-04.py": "if __name__ == '__main__':\n    def act(board): return 0",
}


@pytest.fixture(autouse=True)
def in_a_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def write_class(files):
    write_files(Path("class"), {name: text.encode() for name, text in files.items()})


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """The folder in which one command has marked the class."""
    boards = "--board default --board 'level=mine.txt food=3'"
    line = f"snake eval grid class {QUICK} {boards} --marks m.csv --html c.html --feedback notes"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("marked"))
        patch.setattr(sys, "argv", shlex.split(line))
        write_class(CLASS)
        Path("mine.txt").write_text((ROOT / "snake_env/grid/levels/pillars.txt").read_text())
        with pytest.raises(SystemExit) as stop:
            main()
    assert not stop.value.code
    return folder


def test_the_marks_have_a_row_for_each_student(marked):
    header, *rows = csv.reader((marked / "m.csv").read_text("utf-8-sig").splitlines())
    assert header[:3] == ["name", "score (default)", "beats (default)"] and "food=3" in header[3]
    assert [row[0] for row in rows] == ["'=学生 03", "student-01", "student-02", "student-04"]
    assert [row[2] for row in rows] == ["", "random", "random", ""]
    assert float(rows[1][3]) > 5 and rows[1][-3:] == ["agent.py", "", ""]
    assert "holds only" in rows[0][-2] and "Move it out of that block" in rows[3][-2]


def test_marking_leaves_the_class_as_it_is(marked):
    assert files_under(marked / "class").keys() == CLASS.keys()
    assert not (marked / "log.txt").exists()


def test_a_students_page_shows_their_own_work_alone(marked):
    page = (marked / "notes" / "student-02.html").read_text("utf-8")
    assert set(re.findall(r"student-0\d|学生|snake-work", page)) == {"student-02"}
    assert "File &quot;bot.py&quot;, line" in page and "&lt;i&gt; 0\n" in page
    assert "<b>" not in page and "<i>" not in page and "greedy" in page


@pytest.mark.parametrize("width", [1280, 390])
def test_a_student_steps_back_from_the_failure(marked, browser, width):
    from selenium.webdriver.support.wait import WebDriverWait

    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 500}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    browser.get((marked / "notes" / "student-02.html").as_uri())
    steps = int(re.search(r"in (\d+) steps", browser.find_element("tag name", "body").text)[1])
    player = browser.find_element("class name", "snake-replay")
    browser.execute_script("arguments[0].scrollIntoView()", player)

    def shows(part, text):
        script = "return arguments[0].shadowRoot?.getElementById(arguments[1])?.textContent ?? ''"
        WebDriverWait(browser, 20).until(
            lambda _: text in browser.execute_script(script, player, part)
        )

    shows("event", f"Failed at step {steps}: error")
    player.shadow_root.find_element("css selector", "[name=back]").click()
    shows("when", f"step {steps - 1}")
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width


def test_json_has_each_board_and_set_applies_to_all(snake):
    write_class({"one.py": STARTER, "two.py": STARTER})
    line = f"eval grid class {QUICK} --set food=2 --board default --board food=3 --json --csv e.csv"
    assert [board["options"] for board in json.loads(snake(line))["boards"]] == [
        {"food": 2},
        {"food": 3},
    ]
    assert len(Path("e.csv").read_text().splitlines()) == 1 + 2 * 4 * 12


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ("--marks class/m.csv", "inside class"),
        ("--feedback class", "inside class"),
        ("--marks m.csv --csv ./m.csv", "written twice"),
        ("--html notes/one.html --feedback notes", "written twice"),
        ("--marks graded.csv", "not as this command wrote it"),
        ("--feedback notes", "two.html exists"),
        ("--feedback graded.csv", "is no folder"),
        ("--feedback a/b", "there is no folder a"),
        ("--html c.txt", "must end in .html"),
        ("--board walls=2 --board walls=2", "given twice"),
        ("--board wals=2", "wals"),
    ],
)
def test_a_bad_output_or_board_is_refused_before_any_play(snake, monkeypatch, options, why):
    monkeypatch.delattr(Marks, "play")
    write_class({"one.py": STARTER, "two.py": STARTER})
    write_files(Path(), {"graded.csv": b"mine", "notes/two.html": b"mine"})
    assert why in snake(f"eval grid class {options}")


def test_a_second_command_replaces_its_own_files_and_names_stay_apart(snake):
    write_class(
        {f"{name}_{n}_assignsubmission_file/a.pdf": "" for n, name in enumerate(("a", "A", "nul"))}
    )
    write_class({"x.py": ""})
    for _ in range(2):
        assert "error" in snake(f"eval grid class {QUICK} --marks m.csv --feedback notes")
    assert set(files_under(Path("notes"))) == {"A.html", "a (2).html", "_nul.html", "x.html"}


UNSEEDED = "import os, numpy as np\nrng = np.random.default_rng()\n"
BATCHES = (
    "def act(): pass\ndef bot(obs): return rng.integers(3, size=len(obs))\nbot.takes_batches = True"
)


@pytest.mark.parametrize(
    ("env_id", "code"),
    [
        (GRID, "def bot(board): return rng.integers(3)"),
        (GRID, "def bot(board): return os._exit(1) if board.hunger == 2 else rng.integers(3)"),
        (GRID, BATCHES),
        (
            GRID,
            BATCHES.replace("rng.integers(3", "1 / 0 if rng.random() < 0.3 else rng.integers(3"),
        ),
        (ARENA, "OPTIONS = {'actions': 'continuous'}\ndef bot(board): return rng.random(1)"),
    ],
    ids=["random", "crashes", "batches", "batches that fail", "continuous"],
)
def test_the_kept_moves_are_those_of_the_worst_episode(env_id, code):
    Path("mine.py").write_text(f"{UNSEEDED}{code}")
    options = {"max_steps": 30} if env_id == ARENA else {}
    source = parse_agent("mine.py:bot", env_id, 20)
    report, (worst, _) = play_with_evidence(source, range(8), 0, options, keeps_moves=True)
    assert worst.episode == report.worst and len(worst.moves) == report.steps[report.worst]
    env = gym.make(env_id, **options, **report.agent_options)
    env.reset(seed=int(report.seeds[report.worst]))
    steps = [env.step(move) for move in worst.moves]
    assert sum(step[1] for step in steps) == pytest.approx(report.returns[report.worst])
    assert any(step[2] or step[3] for step in steps) == (worst.failure is None)
    assert (worst.failure is not None) == (report.causes[report.worst] == "error")


NUMBERS = STARTER.replace("OPTIONS =", "_ =").replace(
    "min(STEPS, key=cost)", "[*STEPS].index(min(STEPS, key=cost))"
)
ROWS = """OPTIONS = {"actions": "absolute"}
STEPS = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
def act(board):
    def is_free(move):
        row, column = board.head[0] + STEPS[move][0], board.head[1] + STEPS[move][1]
        return 0 <= row < 11 and 0 <= column < 11 and board.free_in[row, column] <= 1
    return max(STEPS, key=is_free)
"""


@pytest.mark.parametrize(
    ("env_id", "code", "advice"),
    [
        (GRID, NUMBERS, 'Write OPTIONS = {"actions": "absolute"}'),
        (BATTLE, ROWS, "as (row, column), with row 0 at the top, but here it is (x, y)"),
        (GRID, "import random\ndef act(board): return random.randrange(3)", None),
    ],
    ids=["numbers", "rows", "no reason"],
)
def test_advice_names_a_slip_and_changes_no_score(env_id, code, advice):
    Path("mine.py").write_text(code)
    (source,) = parse_agents(["mine.py"], env_id, 20)
    marks = Marks.play([source], [{}], 20, 0)
    assert [advice in line for line in marks.advice("mine.py")] == [True] * bool(advice)
    alone = play_with_evidence(source, range(20), 0, {})[0]
    assert marks.reports("mine.py")[0].scores.tolist() == alone.scores.tolist()


def test_what_a_file_prints_carries_its_name():
    Path("mine.py").write_text("print('a', end='')\nprint('b\\nc', end='')\nact = lambda board: 0")
    code = """
    import os, snake_agents
    os.dup2(1, 2)
    snake_agents.evaluate("mine.py", "grid", 1, move_timeout=20)
    """
    assert run_python(code).splitlines() == ["[mine.py] ab", "[mine.py] c"]


def test_a_guarded_file_can_ask_how_its_output_is_encoded():
    Path("mine.py").write_text(
        "import sys\n'a'.encode(sys.stdout.encoding, sys.stdout.errors)\nact = lambda board: 0"
    )
    assert evaluate("mine.py", GRID, 1, move_timeout=20).failure is None


def test_a_page_says_that_nothing_was_played_only_if_so(monkeypatch):
    write_class({"broken.py": "def act(board:", "other.pdf": ""})
    Path("some_module.py").write_text("def act(board): return 0")
    monkeypatch.syspath_prepend(Path.cwd())
    marks = Marks.play(parse_agents(["class", "some_module:act"], GRID, 20), [{}], 2, 0)
    said = {name: re.search("<p>(.*)</p>", student_page(marks, name))[1] for name in marks.students}
    assert said == {
        "broken": "broken.py could not be loaded.",
        "other": "Nothing that you handed in could be played.",
        "some_module:act": "some_module:act played 2 episodes on each board, with seed 0.",
    }


def test_a_letter_that_the_usual_font_lacks_gets_another():
    (font,) = fonts_for("Zoë の")  # matplotlib's own STIX has this one
    assert FT2Font(font.fname).get_char_index(ord("の")) and not fonts_for("Zoë Студент")


def test_a_tournament_takes_a_class_and_finds_its_students_again(snake):
    write_class(
        {"学生.py": "act = lambda board: 1", "two/a.py": "act = lambda board: 2", "<b>.pdf": ""}
    )
    line = "tournament arena class --seeds 1 --set snakes=2 --set max_steps=9 --move-timeout 20"
    assert "holds only" in snake(f"{line} --out results --html t.html")
    page = Path("t.html").read_text("utf-8")
    assert "学生" in page and "&lt;b&gt;" in page and "each column" in page
    assert not snake("watch arena --tournament results --episode 0 --record g.html").startswith(
        "snake:"
    )
    assert {source.name for source, _ in stored_game("results", 0).sides} == {"two", "学生"}
    options = {"snakes": 2, "max_steps": 9, "move_timeout": 20, "out": "results", "resume": True}
    result = tournament("class", "arena", 1, **options)
    assert (result.played, result.reused) == (0, 2)
    assert "inside class" in snake(f"{line} --out class/results")
    plan = Path("results/tournament.json")
    plan.write_text(f"{plan.read_text()} ")
    assert "--trust" in snake("watch arena --tournament results --episode 0 --record g.html")
