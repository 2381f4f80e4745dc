import os
import shutil
import subprocess
import sys

import pytest

from tests.helpers import ROOT

OLD = """#!/bin/sh
case "$*" in --version) echo Python 3.9.2 ;; *version_info*) exit 1 ;; *) echo old ;; esac
"""
# It makes an environment that holds only itself, and installs nothing.
NEW = """#!/bin/sh
case "$*" in
    *venv*--clear*) rm -r "$4"; mkdir -p "$4/bin"; cp "$0" "$4/bin/python" ;;
    *base_prefix*|--version) echo new ;;
esac
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it is a shell script")
def test_it_names_a_python_that_is_too_old_and_recovers_with_another(tmp_path):
    for name in ("run", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    for name, text in (("old", OLD), ("new", NEW), (".venv/bin/python", OLD)):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text), (tmp_path / name).chmod(0o755)

    def run(python):
        environment = os.environ | {"PYTHON": str(tmp_path / python)}
        command = [tmp_path / "run", "python", "--version"]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    assert "old is Python 3.9.2; this needs Python 3.11 or later" in run("old").stderr
    assert run("new").stdout == "new\n"
    assert run("missing").returncode == 1 and (tmp_path / ".venv/installed.toml").exists()
