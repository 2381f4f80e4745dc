"""A student's work as an agent: a folder, a zip, a notebook, or "class#NAME" for one of a class."""

import dataclasses
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from os.path import isdir, isfile  # unlike Path's, they take text that is too long for a name
from pathlib import Path
from typing import ClassVar, Self

from snake_agents.sources.parse import parse_agent
from snake_agents.sources.source import AgentLike, AgentSource, LoadedAgent
from snake_agents.sources.submissions.agent_file import listed
from snake_agents.sources.submissions.entries import entry_at, is_model, may_hold_work, opened
from snake_agents.sources.submissions.helpers import LooseFiles
from snake_agents.sources.submissions.names import Student
from snake_agents.sources.submissions.roster import Roster, roster_of
from snake_agents.sources.submissions.work import DISK_FULL, Work
from snake_agents.storage import runs
from snake_agents.storage.bundle import Packed
from snake_agents.support import trust
from snake_agents.support.files import digest_of
from snake_agents.support.options import Options
from snake_env.support.checks import BadValue
from snake_env.user_files.opened_files import OpenedFiles

#: A loaded agent may outlive its source, and still read its files.
_LOADED = set[Work]()


@dataclass(frozen=True, eq=False)
class SubmissionSource(AgentSource):
    """A run or a model in it is guarded like code, and has no say in the game's options."""

    #: The text that finds it from any working folder.
    reference: str
    #: None if it cannot be played, for the reason in `problem`.
    work: Work | None
    problem: str = ""

    is_hand_written: ClassVar[bool] = True

    @classmethod
    def parse(cls, agent: AgentLike, env_id: str) -> Self | None:
        if not isinstance(agent, str | os.PathLike):
            return None
        path = Path(text := os.fspath(agent))
        if isfile(text) and path.suffix.lower() == ".ipynb":  # noqa: PTH113
            return cls._of_whole(text, env_id, lambda: _notebook_with_helpers(path))
        if holds_work(text):
            return cls._of_whole(text, env_id, lambda: _all_in(path))
        for at in (place for place, letter in enumerate(text) if letter == "#"):
            if holds_work(text[:at]):
                return cls._of_named(Path(text[:at]), text[at + 1 :], env_id)
        return None

    @classmethod
    def _of_whole(cls, text: str, env_id: str, read: Callable[[], Work]) -> Self:
        try:
            return cls(env_id, text, str(Path(text).absolute()), read(), path=Path(text))
        except BadValue as error:
            raise BadValue(f"{text} is not one agent: {error}") from None

    @classmethod
    def _of_named(cls, path: Path, name: str, env_id: str) -> Self:
        with roster_of(path) as roster:
            if name not in roster.students:
                raise BadValue(f"{path} has no student {name}; it has {listed(roster.students)}")
            return cls.of_student(roster, name, path, env_id)

    @classmethod
    def of_student(cls, roster: Roster, name: str, path: Path, env_id: str) -> Self:
        """The student `name` of the class at `path`. Work that cannot be read fails to load."""
        reference = f"{path.absolute()}#{name}"
        try:
            return cls(env_id, name, reference, roster.work_of(name), path=path)
        except BadValue as error:
            return cls(env_id, name, reference, None, str(error), path=path)
        except OSError as error:
            if error.errno in DISK_FULL:
                raise OSError(
                    f"there is no room in {tempfile.gettempdir()} for a copy of {name}'s work; "
                    "make some, or set TMPDIR to another folder"
                ) from None
            problem = f"{Path(error.filename or name).name} cannot be read: {error.strerror}"
            return cls(env_id, name, reference, None, problem, path=path)

    def load(self, options: Options) -> LoadedAgent:
        if self.work is None:
            raise BadValue(self.problem)
        _LOADED.add(self.work)
        return parse_agent(self.work.file, self.env_id).load(options)

    @property
    def location(self) -> str:
        return self.reference

    @property
    def working_folder(self) -> Path | None:
        return self.work.file.parent if self.work else None

    def located(self, text: str) -> str:
        return self.work.located(text) if self.work else text

    def named(self, name: str) -> Self:
        return dataclasses.replace(self, name=name)

    def moved_to(self, text: str) -> Self | None:
        work = self.work.moved_to(Path(text)) if self.work else None
        return dataclasses.replace(self, work=work)

    def files(self, options: Options, opened: OpenedFiles | None = None) -> Packed:
        return Packed("", self.work.files()) if self.work else Packed(self.name, {})

    def digest(self, options: Options) -> str:
        return self.work.digest if self.work else digest_of({self.problem: b""})[:16]


def holds_work(text: str) -> bool:
    """Whether it is a folder or a zip of students' work, and not itself a run or a model."""
    path = Path(text)
    if not (isdir(text) or (isfile(text) and path.suffix.lower() == ".zip")):  # noqa: PTH112, PTH113
        return False
    try:
        with opened(path) as folder:
            if is_model(folder) or not may_hold_work(folder):
                return False
    except BadValue:  # the reader of models says what is wrong with it
        return False
    # A run's record may name what it holds as a model without any trust.
    is_held = runs.HELD in (parent.name for parent in path.absolute().parents[:2])
    if is_held and not runs.is_trusted(path):
        raise trust.refusal(f"{path} is code in a run that was not trained by you")
    return True


def _all_in(path: Path) -> Work:
    with opened(path) as folder:
        return Work(folder.children())


def _notebook_with_helpers(path: Path) -> Work:
    notebook = Student(path.name, [entry_at(path)], is_loose=True)
    beside = (entry for entry in entry_at(path.parent).children() if entry.suffix != ".ipynb")
    others = [Student(entry.name, [entry], is_loose=True) for entry in beside]
    loose = LooseFiles([notebook, *others], has_one_author=True)
    return Work(notebook.entries, loose.helpers_of(notebook))
