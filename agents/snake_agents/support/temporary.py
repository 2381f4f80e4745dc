"""A temporary folder that goes when this process ends, even if it is killed."""

import atexit
import functools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

#: It reads a line at a normal exit, and the end of its pipe after a kill.
_CLEANER = "import shutil, sys; sys.stdin.readline(); shutil.rmtree(sys.argv[1], True)"


def temporary_folder() -> Path:
    """This process's folder. The first call starts the small process that will remove it."""
    (folder := _start_cleaner()).mkdir(0o700, exist_ok=True)  # the system may have cleared it
    return folder


@functools.cache
def _start_cleaner() -> Path:
    folder, owner = Path(tempfile.mkdtemp(prefix="snake-work-")).resolve(), os.getpid()
    cleaner = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _CLEANER, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=folder.parent,
        # So that Ctrl-C does not reach it, on POSIX and on Windows.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )

    @atexit.register
    def clean() -> None:
        if os.getpid() == owner:  # and not a fork of it
            cleaner.communicate(b"\n")

    return folder
