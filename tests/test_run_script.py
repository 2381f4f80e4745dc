import os
import shutil
import subprocess
import sys

import pytest

from tests.helpers import ROOT

OLD = """#!/bin/sh
case "$*" in *platform*) echo Python 3.9.2 ;; *version_info*) exit 1 ;; *) echo old ;; esac
"""
# It makes an environment that holds only itself, and notes what it is asked to install.
NEW = """#!/bin/sh
case "$*" in
    *venv*--clear*) rm -r "$4"; mkdir -p "$4/bin"; cp "$0" "$4/bin/python" ;;
    *pip*install*) echo "$*" >>asked.txt; test ! -e offline ;;
    *base_prefix*|--version) echo new ;;
esac
"""
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="its Pythons are shell scripts")


@pytest.fixture
def run(tmp_path):
    for name in ("run", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    for name, text in (("old", OLD), ("new", NEW), (".venv/bin/python", OLD)):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text), (tmp_path / name).chmod(0o755)

    def run(line="python --version", python="new"):
        environment = os.environ | {"PYTHON": str(tmp_path / python)}
        command = ["./run", *line.split()]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run


def test_it_names_a_python_that_is_too_old_and_recovers_with_another(run, tmp_path):
    (tmp_path / ".venv/bin/python").unlink()
    assert "old is Python 3.9.2; this needs Python 3.11 or later" in run(python="old").stderr
    assert run().stdout == "new\n"
    assert run(python="missing").returncode == 1 and (tmp_path / ".venv/installed.json").exists()


def test_each_command_adds_only_the_extras_that_it_needs(run, tmp_path):
    run()
    for name in ("snake", "pytest", "ruff"):
        shutil.copy(tmp_path / "new", tmp_path / ".venv/bin" / name)
    for line in ("snake train grid", "snake watch grid --record a.MP4", "pytest", "pytest", "ruff"):
        assert run(line).returncode == 0
    asked = [line.rpartition("[")[2] for line in (tmp_path / "asked.txt").read_text().splitlines()]
    assert asked == ["train]", "train,video]", "test,train,video]", "dev,test,train,video]"]


def test_an_install_that_failed_is_tried_again(run, tmp_path):
    (tmp_path / "offline").touch()
    assert "could not be set up" in run().stderr
    (tmp_path / "offline").unlink()
    assert run().stdout == "new\n" and len((tmp_path / "asked.txt").read_text().splitlines()) == 2
