"""The students in a folder or a zip, as course systems export it."""

import contextlib
import itertools
import re
from collections.abc import Container, Iterator
from pathlib import Path

from snake_agents.sources.submissions.agent_file import USUAL_NAMES, listed
from snake_agents.sources.submissions.entries import (
    MOST_ZIPS_DEEP,
    Entry,
    is_model,
    may_hold_work,
    opened,
    unzipped,
)
from snake_agents.sources.submissions.helpers import LooseFiles, holds_an_agent
from snake_agents.sources.submissions.names import Student, students_in, with_short_names
from snake_agents.sources.submissions.work import Work
from snake_env.support.checks import BadValue
from snake_env.support.waits import notice

MOST_STUDENTS = 2000
_ABOUT_THE_FOLDER = re.compile(r"(readme|license)(\.(md|txt|rst))?|requirements\.txt", re.I)


class Roster:
    """Who has handed in what. A student's files are read only when `work_of` asks for them."""

    def __init__(self, folder: Entry) -> None:
        folder = _unwrapped(folder)
        entries = folder.children()
        aside = [entry.name for entry in entries if _ABOUT_THE_FOLDER.fullmatch(entry.name)]
        students = students_in([entry for entry in entries if entry.name not in aside])
        if len(students) > MOST_STUDENTS:
            raise BadValue(f"{folder.name} holds more than the limit of {MOST_STUDENTS:,} students")
        self._loose = LooseFiles(students)
        students = [student for student in students if not self._is_helper(student)]
        aside += [entry.name for helper in self._loose.helpers.values() for entry in helper]
        if _is_one_students(students):
            if len(students) > 1:
                notice(f"{folder.name} has one agent, so all in it is taken as one student's")
            students = [Student(folder.name, entries)]
        elif aside:
            notice(f"In {folder.name}, these are helpers or notes and no students: {listed(aside)}")
        #: By their names, of which no two are alike.
        self.students = dict[str, Student]()
        for student, short in zip(students, with_short_names(students), strict=True):
            self.students[free_name(short.name, self.students)] = student

    def _is_helper(self, student: Student) -> bool:
        return student.is_loose and student.name in self._loose.helpers

    def work_of(self, name: str) -> Work:
        student = self.students[name]
        entries = student.entries
        if len(entries) == 1 and entries[0].listing and not is_model(entries[0]):
            return Work(entries[0].children())
        return Work(entries, self._loose.helpers_of(student) if student.is_loose else ())


@contextlib.contextmanager
def roster_of(path: Path) -> Iterator[Roster]:
    with opened(path) as folder:
        yield Roster(folder)


def free_name(name: str, taken: Container[str]) -> str:
    numbered = (f"{name} ({number})" for number in itertools.count(2))
    return next(free for free in itertools.chain([name], numbered) if free not in taken)


def _unwrapped(folder: Entry) -> Entry:
    """Past the folders and zips that only wrap the class."""
    for _ in range(MOST_ZIPS_DEEP):
        if len(entries := folder.children()) != 1 or not students_in(entries)[0].is_loose:
            break
        try:
            inner = unzipped(entries[0]) if entries[0].suffix == ".zip" else entries[0]
        except BadValue:  # its row says why
            break
        if not inner.listing or is_model(inner) or not may_hold_work(inner):
            break
        folder = inner
    return folder


def _is_one_students(students: list[Student]) -> bool:
    """Whether the folder has an agent.py or agent.ipynb at its top, and no other agent."""
    if not all(student.is_loose for student in students):
        return False
    others = [
        student
        for student in students
        if not any(entry.name.lower() in USUAL_NAMES for entry in student.entries)
    ]
    return len(others) < len(students) and not any(
        holds_an_agent(student.entries) for student in others
    )
