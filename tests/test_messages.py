"""A Python caller is never told to use a command or a flag."""

import ast
import re

from typer.main import get_command

from snake_agents.cli import app
from snake_agents.support.trust import refusal
from snake_env.support.caller import running_command
from tests.helpers import ROOT

#: Only the command reaches these.
COMMAND_ONLY = (
    "cli/*",
    "marking/*",
    "base/server.py",
    "commands.py",
    "web/app.py",
    "viewer/logged_game.py",
)


def texts_for_python(path):
    """A file's strings, but for docstrings and those given as `command=`."""
    nodes, skipped = list(ast.walk(ast.parse(path.read_text("utf-8")))), set()
    for node in nodes:
        if isinstance(node, ast.Expr):
            skipped.add(node.value)
        elif isinstance(node, ast.keyword) and node.arg == "command":
            skipped.update(ast.walk(node))
    return [node for node in nodes if isinstance(node, ast.Constant) and node not in skipped]


def test_the_librarys_messages_name_no_command_or_flag():
    commands = get_command(app).commands
    flags = {flag for one in commands.values() for param in one.params for flag in param.opts}
    words = [*(f"snake {name}" for name in commands), *(flag for flag in flags if "--" in flag)]
    shell_words = re.compile(rf"(?<!\w)({'|'.join(words)})\b")
    found = [
        f"{path.relative_to(ROOT)}:{text.lineno}"
        for package in ("snake_env", "agents")
        for path in (ROOT / package).rglob("*.py")
        if not any(map(path.match, COMMAND_ONLY))
        for text in texts_for_python(path)
        if shell_words.search(str(text.value))
    ]
    assert not found, "word these with snake_env.support.caller.phrased"


def test_advice_fits_the_caller():
    with running_command():
        assert str(refusal("no")).endswith("give --trust")
    assert "give trust=True" in str(refusal("no"))
