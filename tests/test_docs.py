import doctest
import multiprocessing
import os
import re
import runpy
import shutil
import subprocess
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from typer.main import get_command

from snake_agents.cli import app
from snake_agents.kit import clauses
from snake_agents.training.monitor import TrainingMonitor
from snake_env.arena import env as arena
from snake_env.battle import env as battle
from snake_env.colony import env as colony
from snake_env.grid import env as grid
from snake_env.pursuit import env as pursuit
from tests.helpers import ROOT, keep_ray_at_home

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
OTHERS_LIBRARIES = {"minari": "minari", "rl_zoo3": "rl_zoo3", "rllib": "ormsgpack"}
# What keeps each of the manual's commands short. Those that need a screen or a network are parsed.
SHORTENERS = {
    "train": "--episodes 2",
    "eval": "--episodes 2",
    "plot": "--episodes 2",
    "duel": "--seeds 2",
    "sweep": "--steps 600 --seeds 1 --episodes 2",
    "bench": "--task walls --seeds 1 --episodes 2",
    "tournament": "--seeds 1 --set max_steps=20",
    "list": "",
    "export": "",
    "watch": "--set max_steps=9",
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)


EXAMPLES = [
    pytest.param(code, id=f"{page.name}-{number}")
    for page in sorted(PAGES)
    for number, code in enumerate(blocks(page, "python"))
]


def commands_of(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    commands = (line.partition("#")[0].removeprefix("python run ").split() for line in lines)
    return [words[1:] for words in commands if words[:1] == ["snake"]]


@pytest.fixture(scope="module")
def fresh_processes():
    """Each starts with the slow libraries imported, but with nothing of this package."""
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    context.set_forkserver_preload(["tests.warm_start"])
    return context


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs_on_its_own(code, tmp_path, monkeypatch, fresh_processes):
    monkeypatch.chdir(tmp_path)
    needs = [module for word, module in OTHERS_LIBRARIES.items() if word in code]
    if not all(map(find_spec, needs)):
        pytest.skip("needs the examples extra")
    Path("example.py").write_text(code.replace("learn(task.steps)", "learn(2048)"), "utf-8")
    if needs or "__main__" in code:
        subprocess.run(
            [sys.executable, "example.py"], env=os.environ | keep_ray_at_home(tmp_path), check=True
        )
        return
    process = fresh_processes.Process(target=runpy.run_path, args=("example.py", None, "__main__"))
    process.start()
    process.join()
    assert process.exitcode == 0


@pytest.fixture
def run_briefly(snake, monkeypatch):
    monkeypatch.setattr(
        TrainingMonitor, "progress", property(lambda it: min(it._record["steps"] / 2000, 1))
    )

    def run(name, *arguments):
        line = " ".join([name, *arguments])
        get_command(app).commands[name].make_context(name, list(arguments))
        if name in SHORTENERS and "--ray" not in line and (name != "watch" or "--record" in line):
            shortener = "" if name == "watch" and "grid" in line else SHORTENERS[name]
            said = snake(f"{line} {shortener}")
            assert isinstance(said, str) and not said.startswith("snake: "), line

    return run


@pytest.mark.parametrize("page", sorted(filter(commands_of, PAGES)), ids=lambda page: page.name)
def test_the_commands_of_a_page_run(page, run_briefly):
    for words in commands_of(page):
        run_briefly(*words)


def test_each_commands_help_has_examples_that_run(snake, run_briefly):
    shutil.copytree(ROOT / "examples" / "agents", "examples/agents")
    Path("class").mkdir(), shutil.copy("examples/agents/grid.py", "class/alice.py")
    for name in get_command(app).commands:
        text, _, examples = snake(f"{name} --help").partition("Examples:\n")
        assert examples and "<bool>" not in text, name
        for example in examples.splitlines():
            assert example.split()[:2] == ["snake", name]
            run_briefly(*example.split()[1:])
    assert snake("--version") == f"snake-gymnasium {version('snake-gymnasium')}\n"


def test_the_manual_has_examples_and_commands_to_test():
    assert len(EXAMPLES) > 30 and sum(len(commands_of(page)) for page in PAGES) > 30


def test_ci_runs_the_readmes_test_command():
    lines = blocks(ROOT / "README.md", "sh")[0].splitlines()
    (command,) = (line.partition("#")[0].strip() for line in lines if "pytest" in line)
    script = (ROOT / ".ci" / "run").read_text("utf-8").splitlines()
    assert [line for line in script if "pytest" in line] == [command]


@pytest.mark.parametrize("module", [clauses, grid, arena, colony, pursuit, battle])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


def anchors_of(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)
    headings = re.findall(r"^#+ (.*)", prose.lower(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading).strip().replace(" ", "-") for heading in headings}


def test_links_lead_to_files_and_headings():
    link = re.compile(r"\]\((?!https://)([^)#]*)#?([^)]*)\)")
    links = [(page, *found) for page in PAGES for found in link.findall(page.read_text("utf-8"))]
    assert len(links) > 30
    for page, file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists(), f"{page.name}: {file}"
        assert not anchor or anchor in anchors_of(target), f"{page.name}: {file}#{anchor}"


def test_the_first_lesson_runs_and_bears_out_its_text(tmp_path):
    lesson = nbformat.read(ROOT / "examples" / "first_lesson.ipynb", 4)
    check = """
hand, six, search, best = (it.mean_score for it in reports.values())
assert abs(six - hand) < 10 and hand < search < best, reports
"""
    lesson.cells.append(nbformat.v4.new_code_cell(check))
    NotebookClient(lesson, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [it.get("data", {}) for cell in lesson.cells for it in cell.get("outputs", [])]
    assert sum("image/png" in it for it in outputs) == 4
    assert sum("<table" in it.get("text/html", "") for it in outputs) == 5
