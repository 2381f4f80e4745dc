import errno
import io
import json
import math
import pickle
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from snake_agents import duel, evaluate, match
from snake_agents.evaluation.shipping import Payload
from snake_agents.sources.parse import parse_agent
from snake_agents.sources.submissions import entries, notebooks
from snake_agents.sources.submissions.classes import parse_agents
from snake_agents.support.files import files_under, write_files
from snake_agents.support.temporary import temporary_folder
from snake_agents.support.trust import NeedsTrust
from snake_env.support.checks import BadValue
from tests.helpers import DATA, GRID

ACT = "def act(board):\n    return 0\n"
HELPED = "from utils import MOVE\ndef act(board):\n    return MOVE\n"


@pytest.fixture(autouse=True)
def in_a_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def notebook(*cells):
    code = [
        {"cell_type": "code", "source": cell.splitlines(True), "outputs": [math.nan]}
        for cell in cells
    ]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "def act():"}, *code]})


def written(files, folder="class"):
    as_bytes = {
        name: text.encode() if isinstance(text, str) else text for name, text in files.items()
    }
    write_files(Path(folder), as_bytes)
    return folder


def move_of(source):
    return source.load({}).make(None)(None)


def read(*paths):
    """By student, the move of their agent, or why they have none."""
    sources = parse_agents(paths, GRID)
    return {source.name: move_of(source) if source.work else source.problem for source in sources}


EXPORTS = {
    "moodle": {
        "Student 01, Zoë_17_assignsubmission_file/my bot.py": HELPED,
        "Student 01, Zoë_17_assignsubmission_file/utils.py": "MOVE = 1",
        "Student 01, Zoë_17_assignsubmission_onlinetext/onlinetext.html": "",
        "学生_18_assignsubmission_file_/agent.py": HELPED,
        "学生_18_assignsubmission_file_/utils.py": "MOVE = 2",
    },
    "moodle without folders": {
        "Student 01, Zoë_17_assignsubmission_file_my_bot.py": HELPED,
        "Student 01, Zoë_17_assignsubmission_file_utils.py": "MOVE = 1",
        "学生_18_assignsubmission_file_work.zip": zipped(
            {"a/b.py": HELPED, "a/utils.py": "MOVE = 2"}
        ),
    },
    "canvas": {
        "student01_LATE_4711_9001_agent-1.py": HELPED,
        "student01_LATE_4711_9002_utils-1.py": "MOVE = 1",
        "学生_4712_9003_agent.py": HELPED,
        "学生_4712_9004_utils.py": "MOVE = 2",
        "学生_4712_9005_report.pdf": "",
    },
    "blackboard": {
        "Task 1_s_01_attempt_2027-01-01-09-00-00_agent.py": ACT,
        "Task 1_s_01_attempt_2027-01-02-09-00-00.txt": "",
        "Task 1_s_01_attempt_2027-01-02-09-00-00_agent.py": HELPED,
        "Task 1_s_01_attempt_2027-01-02-09-00-00_utils.py": "MOVE = 1",
        "Task 1_4712_Versuch_2027-01-01-09-00-00_n.ipynb": notebook("def act(board): return 2"),
    },
    "github": {
        "snake-submissions/snake-one/src/agent.py": HELPED,
        "snake-submissions/snake-one/src/utils.py": "MOVE = 1",
        "snake-submissions/snake-one/.git/hooks/x.py": ACT,
        "snake-submissions/snake-one/env/pyvenv.cfg": "",
        "snake-submissions/snake-one/env/lib/agent.py": ACT,
        "snake-submissions/snake-two/agent.py": "act = lambda board: 2",
        "snake-submissions/snake-two/old/agent.py": ACT,
    },
    "google": {
        "bot - One.py": HELPED,
        "utils.py": "MOVE = 1",
        "bot - Two.ipynb": notebook("def act(board): return 2"),
        "README.md": "",
    },
}
NAMES = {
    "moodle": ("Student 01, Zoë", "学生"),
    "moodle without folders": ("Student 01, Zoë", "学生"),
    "canvas": ("student01", "学生"),
    "blackboard": ("s_01", "4712"),
    "github": ("one", "two"),
    "google": ("One", "Two"),
}
CLUTTER = {"__MACOSX/._a.py": ACT, ".DS_Store": "", ".ipynb_checkpoints/a.ipynb": notebook(ACT)}


@pytest.mark.parametrize("system", EXPORTS)
def test_an_export_reads_alike_as_a_folder_and_as_a_zip(system):
    files, expected = EXPORTS[system] | CLUTTER, dict(zip(NAMES[system], (1, 2), strict=True))
    Path("flat.zip").write_bytes(zipped(files))
    Path("wrapped.zip").write_bytes(zipped({f"top\\{name}": files[name] for name in files}))
    for path in (written(files), "flat.zip", "wrapped.zip"):
        assert read(path) == expected


def nested(levels):
    return zipped({"inner.zip": nested(levels - 1)} if levels > 1 else {"agent.py": ACT})


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"bad.pdf": ""}, "it holds only bad.pdf"),
        ({"bad/.git/HEAD": ""}, "it is empty"),
        ({"bad.py.txt": ACT, "bad.py.pdf": ""}, "it holds only bad.py.pdf, bad.py.txt"),
        ({"bad/a.py": ACT, "bad/b.ipynb": notebook(ACT)}, "several agents (a.py, b.ipynb)"),
        ({"bad/1/agent.py": ACT, "bad/2/agent.py": ACT}, "several agents"),
        ({"bad.py": ACT, "bad.zip": zipped({"new.py": ACT})}, "several agents"),
        ({"bad.zip": "PK"}, "bad.zip is not a zip that can be read"),
        ({"bad/a.ipynb": "", "bad/utils.py": ""}, "a.ipynb is not a notebook"),
        ({"bad.ipynb": "{"}, "bad.ipynb is not a notebook"),
        ({"bad.ipynb": '{"cells": ' + "[" * 10**5}, "bad.ipynb is not a notebook"),
        ({"bad.ipynb": notebook("#" * 2**18)}, "limit of 262,144 characters"),
        ({"bad.zip": nested(4)}, "zips are more than 3 deep"),
        ({"bad.zip": zipped({"a/" * 3000 + "agent.py": ACT})}, "more than 20 deep"),
        ({"bad.zip": zipped({f"{n}.py": "" for n in range(5001)})}, "limit of 5,000 files"),
        ({"bad.zip": zipped({"agent.py": ACT, "big": bytes(2**21)})}, "limit of 1 MiB"),
        ({"bad.py": HELPED, "utils.py": "", "utils(1).py": ""}, "utils, of which the class has"),
    ],
)
def test_what_cannot_be_played_is_a_row_that_says_why(files, why, monkeypatch):
    monkeypatch.setattr(entries, "MOST_BYTES", 2**20)
    rows = read(written(files | {"good.py": ACT}))
    assert rows.pop("good") == 0
    assert why in rows.popitem()[1] and not rows


def test_a_zip_writes_nothing_outside_its_own_folder(tmp_path):
    names = ("../../up.txt", f"{tmp_path}/whole.txt", "..\\back.txt")
    written({"one.zip": zipped(dict.fromkeys(names, "") | {"a.py": ACT}), "two.py": ACT})
    before = files_under(tmp_path)
    work = parse_agents(["class"], GRID)[0].work
    assert files_under(tmp_path) == before
    assert {path.name for path in work.folder.rglob("*.txt")} == {"up.txt", "whole.txt", "back.txt"}
    folder, copy = work.folder, pickle.loads(pickle.dumps(work))
    del copy
    assert folder.exists()
    del work
    assert not folder.exists()


def test_no_copy_outlasts_a_process_that_is_killed():
    code = (
        "from snake_agents.support.temporary import temporary_folder\n"
        "(temporary_folder() / 'agent.py').touch()\n"
        "print(temporary_folder(), flush=True), input()"
    )
    (source,) = parse_agents([written({"one.py": ACT})], GRID)
    assert source.work.folder.parent == temporary_folder()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
        folder = Path(process.stdout.readline().strip())
        assert (folder / "agent.py").exists()
        process.kill()
    assert any(not folder.exists() or time.sleep(0.1) for _ in range(300))


def test_a_full_disk_stops_the_class_and_costs_no_student_a_mark(monkeypatch):
    def on_full_disk(path, mode="r", *arguments, **keywords):
        if "r" not in mode:
            raise OSError(errno.ENOSPC, "No space left on device")
        return usual(path, mode, *arguments, **keywords)

    written({"one.py": ACT, "two.py": ACT})
    usual = Path.open
    monkeypatch.setattr(Path, "open", on_full_disk)
    with pytest.raises(OSError, match=r"no room in .* for a copy of one's work"):
        parse_agents(["class"], GRID)


def test_names_that_windows_refuses_are_changed_there(monkeypatch):
    monkeypatch.setattr(entries, "sys", SimpleNamespace(platform="win32"))
    strays = dict.fromkeys(("Icon\r", "why?/at 12:30.png", "aux.txt"), "")
    written({"one.zip": zipped(strays | {"a.py": ACT}), "two.py": ACT})
    names = [name.partition("/")[2] for name in parse_agents(["class"], GRID)[0].work.files()]
    assert sorted(names) == ["Icon_", "_aux.txt", "a.py", "why_/at 12_30.png"]


def test_no_file_takes_the_place_of_another_on_a_disk_that_ignores_case(monkeypatch):
    def in_lower_case(path, *arguments, **keywords):
        return usual(path.with_name(path.name.lower()), *arguments, **keywords)

    written({"one.zip": zipped({"A.py": "", "a.py": ACT}), "two.py": ACT})
    usual = Path.open
    monkeypatch.setattr(Path, "open", in_lower_case)
    assert "a.py could not be unpacked" in parse_agents(["class"], GRID)[0].problem


def test_a_student_gets_nothing_of_another():
    written({"one.py": "from two import act", "two.py": ACT, "three/notes.txt": ""})
    Path("class/three/agent.py").symlink_to("../two.py")
    one, three, _ = parse_agents(["class"], GRID)
    assert list(one.work.files()) == ["one.py"] and three.work is None


def test_no_two_students_and_no_built_in_agent_share_a_name():
    namesakes = {f"Same_{number}_assignsubmission_file/a.py": ACT for number in (1, 2)}
    written(namesakes | {"greedy.py": ACT, "late.py": ACT})
    written({"late.py": ACT, "other.py": ACT}, "more")
    names = {"Same (1)", "Same (2)", "class/greedy", "class/late", "more/late", "other"}
    assert set(read("class", "more", "class")) == names


def test_one_students_folder_or_zip_is_an_agent_everywhere():
    files = {"agent.py": HELPED, "utils.py": "MOVE = 2", "report.pdf": ""}
    Path("mine.zip").write_bytes(zipped(files))
    assert read(written(files, "class/mine"), "mine.zip") == {"mine/mine": 2, "mine.zip/mine": 2}
    written({"other.py": ACT, "n.ipynb": notebook(HELPED), "utils.py": "MOVE = 2"})
    for text in ("class/mine", "mine.zip", "class#mine", "class/n.ipynb"):
        assert move_of(parse_agent(text, GRID)) == 2
    with pytest.raises(BadValue, match="no student nobody; it has mine, n, other"):
        parse_agent("class#nobody", GRID)


def test_a_student_goes_whole_to_another_machine():
    written(
        {"one.ipynb": notebook(HELPED), "utils.py": "MOVE = 2\ndef predict(): 0", "two.pdf": ""}
    )
    payload = pickle.loads(pickle.dumps(Payload.of(parse_agents(["class"], GRID), {}, True)))
    with payload.opened() as ((one, two), _):
        assert (one.name, move_of(one)) == ("one", 2) and "two.pdf" in two.problem


def test_code_that_a_strangers_run_passes_off_as_a_model_needs_trust():
    written({"held/ab/agent.py": ACT, "held/cd/model.zip": zipped({"agent.py": ACT})}, "run")
    for path in ("run/held/ab", "run/held/cd/model.zip"):
        with pytest.raises(NeedsTrust):
            parse_agent(path, GRID)


def test_trust_lets_such_code_play():
    held, options = written({"agent.py": ACT}, "run/held/ab"), {"snakes": 2, "max_steps": 3}
    assert evaluate(held, GRID, 1, trust=True).steps[0] > 0
    assert duel(held, "random", "arena", 1, trust=True, **options).agents[0] == held
    assert match([held, "random"], "arena", 1, trust=True, **options).agents[0] == held


def test_a_run_stays_an_agent_alone_and_in_a_class():
    run = next(path.parent for path in sorted(DATA.rglob("run.json")) if "Grid" in path.read_text())
    written({f"one/{name}": data for name, data in files_under(run).items()} | {"two.py": ACT})
    assert [type(source).__name__ for source in parse_agents(["class/one"], GRID)] == [
        "SavedSource"
    ]
    assert parse_agents(["class"], GRID)[0].work.agent == "one"


PLAY = "import snake_agents as sa\nreport = sa.evaluate(act, 'grid', 10**6)\nreport"


@pytest.mark.parametrize(
    "cells",
    [
        ("%pip install x\n!ls\nimport no_such_module", "def act(board):\n  return (5\n% 3)", PLAY),
        ("%%time\nM = {}\nfor i in range(3):\n  M[i] = i", "def act(board): return M[2]"),
        ("%%bash\nM = 0", "M = []\nM.append(2)\nfiles = !ls", "def act(board): return M[-1]"),
        (ACT, "def act(board:", "def act(board): return 2", "some words"),
        ("M = [0]\ndef fill(m): m[0] = 2\nfill(M)", "act = lambda board: M[0]"),
        ("def act(env): return 2\ndef main(): 1 / 0, act(0)\nmain()", "env = 1 / 0"),
        ("class A:\n  def act(self, board): return self.m\n  m = 2\nA().act(1 / 0)",),
        ("from functools import *", "@cache\ndef two(): return 2", "def act(board): return two()"),
    ],
)
def test_a_notebook_runs_the_agent_and_what_it_uses(cells):
    Path("mine.ipynb").write_text(notebook(*cells))
    assert move_of(parse_agent("mine.ipynb", GRID)) == 2


def test_a_notebook_loads_what_it_once_trained_and_saved():
    cells = (
        "import json\nQ = [0]\nfor _ in range(9): Q[0] = env.step(0)",
        "with open('q.json', 'w') as file: json.dump(Q, file)",
        "def act(board): return Q[0]",
        "with open('q.json') as file: Q = json.load(file)",
    )
    written({"mine.ipynb": notebook(*cells), "q.json": "[1]"}, ".")
    source = parse_agent("mine.ipynb", GRID, 20)
    assert not source.work.script.left_out
    circles = evaluate(lambda board: 1, GRID, 1)
    assert evaluate(source, GRID, 1).steps.tolist() == circles.steps.tolist()


def test_a_notebooks_options_are_those_of_its_last_agent():
    absolute = "OPTIONS = {'actions': 'absolute'}\n"
    for cells, has_them in {(absolute + ACT, ACT): False, (absolute, ACT): True}.items():
        assert ("OPTIONS" in notebooks.script_of("", notebook(*cells).encode()).code) == has_them


def test_training_that_is_left_out_is_named():
    cells = ("Q = [0]\ndef train():\n  Q[0] = env.step(0)", "\ntrain()", "def act(b): return Q[0]")
    (line,) = notebooks.script_of("", notebook(*cells).encode()).left_out
    assert line.startswith("Cell 3, line 2 sets Q")


@pytest.mark.parametrize("fault", ["1 / 0", "(", "signal.raise_signal(signal.SIGSEGV)"])
def test_a_notebooks_traceback_names_the_cell(fault):
    Path("mine.ipynb").write_text(notebook("import signal", f"%time 1\ndef act(board):\n {fault}"))
    failure = evaluate("mine.ipynb", GRID, 1, move_timeout=20).failure
    assert 'File "mine.ipynb", cell 3, line 3' in failure.traceback
