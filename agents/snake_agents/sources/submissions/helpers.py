"""In a class of loose files, tells the students' work from the helpers that it uses."""

import contextlib
import re
import sys
from collections.abc import Callable, Sequence

from snake_agents.sources.submissions.agent_file import defines_act, defines_an_agent
from snake_agents.sources.submissions.entries import CODE, Entry, Unpacker
from snake_agents.sources.submissions.names import Student
from snake_agents.sources.submissions.notebooks import script_of
from snake_env.support.checks import BadValue

_IMPORT = re.compile(r"^[ \t]*(?:from +(\w+)|import +([\w., ]+))", re.MULTILINE)
_QUOTED = re.compile(r"""(?<=["'])(?:\./)?([^"'\n/:]+)""")
#: Google Drive's name for a second file of the same name.
_COPY = re.compile(r" ?\(\d+\)$")


class LooseFiles:
    """A helper is what a loose file of code imports, or has the name of in quotes."""

    def __init__(self, students: Sequence[Student], has_one_author: bool = False) -> None:
        """Unless all the files have one author, one that defines `act` is no helper."""
        loose = [student for student in students if student.is_loose]
        self._uses = {student.name: _names_used_by(student.entries) for student in loose}
        used = set[str]().union(*(names - {name} for name, names in self._uses.items()))
        #: By name.
        self.helpers = {
            student.name: student.entries
            for student in loose
            if _is_among(student.entries, used)
            and (has_one_author or not _holds(student.entries, defines_act))
        }

    def helpers_of(self, student: Student) -> list[Entry]:
        """Raises `BadValue` if one of them was handed in twice, so that it may be another's."""
        found, names = dict[str, list[Entry]](), self._uses.get(student.name, set())
        while more := {
            name: entries
            for name, entries in self.helpers.items()
            if name not in found and _is_among(entries, names)
        }:
            found |= more
            names = names.union(*(self._uses[name] for name in more))
        for name in found:
            if _COPY.search(name):
                raise BadValue(
                    f"it needs {_COPY.sub('', name)}, of which the class has several; "
                    "give each student a folder"
                )
        return [entry for entries in found.values() for entry in entries]


def holds_an_agent(entries: Sequence[Entry]) -> bool:
    """What cannot be read may hold one."""
    return _holds(entries, defines_an_agent, or_a_model=True)


def _holds(
    entries: Sequence[Entry], test: Callable[[bytes], bool], or_a_model: bool = False
) -> bool:
    try:
        unpacked = Unpacker(entries)
        files = unpacked.files
        code = (_code_of(path, files[path]) for path in files if path.lower().endswith(CODE))
        return bool(unpacked.damaged or (or_a_model and unpacked.models)) or any(map(test, code))
    except (BadValue, OSError):
        return True


def _code_of(name: str, content: bytes) -> bytes:
    is_notebook = name.lower().endswith(".ipynb")
    return script_of(name, content).code.encode(errors="replace") if is_notebook else content


def _names_used_by(entries: Sequence[Entry]) -> set[str]:
    names = set[str]()
    for entry in entries:
        with contextlib.suppress(BadValue, OSError):  # that is told when its student is read
            if entry.suffix in CODE:
                (content,) = Unpacker([entry]).files.values()
                text = _code_of(entry.name, content).decode(errors="replace")
                modules = ",".join(map("".join, _IMPORT.findall(text)))
                for module in set(re.findall(r"(?:^|,) *(\w+)", modules)) - sys.stdlib_module_names:
                    names |= {module, f"{module}.py"}
                names.update(_QUOTED.findall(text))
    return names


def _is_among(entries: Sequence[Entry], names: set[str]) -> bool:
    return any(
        _COPY.sub("", entry.stem) + entry.name[len(entry.stem) :] in names for entry in entries
    )
