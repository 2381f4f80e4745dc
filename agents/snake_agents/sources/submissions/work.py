"""One student's work, copied to a temporary folder of its own.

There it finds only its own helpers, and whatever it writes leaves the teacher's folder as it is.
"""

import copy
import errno
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path

from snake_agents.sources.submissions.agent_file import agent_among, defines_an_agent, listed
from snake_agents.sources.submissions.entries import Entry, Unpacker
from snake_agents.sources.submissions.notebooks import Script, script_of
from snake_agents.support.files import Files, digest_of
from snake_agents.support.temporary import temporary_folder
from snake_env.support.checks import BadValue

#: The errors of a full disk, which are no student's fault.
DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


class Work:
    """The folder is removed with this object. A pickled copy of it only borrows the folder."""

    def __init__(self, entries: Sequence[Entry], helpers: Sequence[Entry] = ()) -> None:
        """Raises `BadValue` or `OSError` if they cannot be read, or hold no single agent."""
        unpacked, helping = Unpacker([*entries, *helpers]), {entry.name for entry in helpers}
        files, problems = unpacked.files, unpacked.damaged
        own = [path for path in files if path.partition("/")[0] not in helping]
        code = {path: files[path] for path in own if path.lower().endswith(".py")}
        scripts = dict[str, Script]()
        for path in (path for path in own if path.lower().endswith(".ipynb")):
            try:
                scripts[path] = script_of(path, files[path])
                code[path] = scripts[path].code.encode(errors="replace")
            except BadValue as error:
                problems.append(str(error))
        nets = [] if code else [path for path in files if path.lower().endswith(".npz")]
        models = [path for path in unpacked.models if path.partition("/")[0] not in helping]
        agent = agent_among(code, models or nets)
        if agent is None or (problems and agent in code and not defines_an_agent(code[agent])):
            held = f"it holds only {listed(files)}" if files else "it is empty"
            raise BadValue(problems[0] if problems else f"no file defines act(board); {held}")
        #: The path of the agent among the student's files.
        self.agent, self.digest = agent, digest_of(files)[:16]
        self._paths, self.script = list(files), scripts.get(agent)
        self.folder = Path(tempfile.mkdtemp(dir=temporary_folder()))
        weakref.finalize(self, _remove, self.folder, os.getpid())
        self._write(files)

    @property
    def file(self) -> Path:
        """What is loaded. A notebook's code gets a file beside it."""
        return self.folder / (f"{self.agent}.py" if self.script else self.agent)

    def moved_to(self, folder: Path) -> "Work":
        """The same work in a folder that has its `files`."""
        moved = copy.copy(self)
        moved.folder = folder.resolve()
        moved._write({})
        return moved

    def _write(self, files: Files) -> None:
        for name, content in files.items():
            if not (path := self.folder / name).resolve().is_relative_to(self.folder):
                raise BadValue(f"the path {name!r} leaves its folder")
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("xb") as file:  # some disks take Agent.py for agent.py
                    file.write(content)
            except OSError as error:
                if error.errno in DISK_FULL:
                    raise
                raise BadValue(f"{name} could not be unpacked: {error.strerror}") from None
        if self.script:
            self.file.write_bytes(self.script.code.encode(errors="replace"))

    def files(self) -> Files:
        return {path: (self.folder / path).read_bytes() for path in self._paths}

    def located(self, text: str) -> str:
        """A message or a traceback, with the student's own paths, and a notebook's cells."""
        if script := self.script:

            def in_cell(found: re.Match[str]) -> str:
                return f"{found[1]}, {script.place_of(int(found[2]))}"

            name = re.escape(self.file.name)
            text = re.sub(rf'({name}"?), line (\d+)', in_cell, text)
            text = text.replace(self.file.name, self.file.stem)
        return text.replace(f"{self.folder}{os.sep}", "")


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
