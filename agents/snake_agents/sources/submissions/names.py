"""Which student an entry of a class belongs to, by the names that course systems give them."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from snake_agents.sources.submissions.entries import CODE, Entry, may_hold_work

_MOODLE = re.compile(r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
_CANVAS = re.compile(
    r"(?P<name>\w*?)(_?LATE|_late)?_(?P<id>\d{3,})_((?P<upload>\d{3,})_|(?=(text|link)\.html$))"
    r"(?P<file>.+)"
)
# The word before the time is "attempt" in the teacher's language.
_BLACKBOARD = re.compile(r"(?P<name>.+)_[^\W\d_]+_(?P<time>\d{4}(-\d\d){5})_?(?P<file>.*)")
_CANVAS_VERSION = re.compile(r"-\d+(?=\.\w+$)")
_SEPARATOR = re.compile(r"( - |[-_])")


class Student(NamedTuple):
    name: str
    #: Under the names that the student gave them.
    entries: list[Entry]
    #: Whether no course system has said whose they are, so that they may be another's helpers.
    is_loose: bool = False


def students_in(entries: Sequence[Entry]) -> list[Student]:
    """Every entry goes to one student, but for a Blackboard attempt that a later one replaces."""
    uploads = Counter(found["upload"] for entry in entries if (found := _canvas_name(entry)))
    known, attempts = dict[tuple[str, str], list[Entry]](), dict[str, dict[str, list[Entry]]]()
    loose = dict[str, list[Entry]]()
    for entry in entries:
        if found := _MOODLE.fullmatch(entry.name):
            own = entry.renamed(found["file"] or entry.name[found.end("id") + 1 :])
            known.setdefault((found["name"], found["id"]), []).append(own)
        elif found := _BLACKBOARD.fullmatch(entry.name):
            own = entry.renamed(found["file"] if found["file"].lstrip(".") else "attempt")
            attempts.setdefault(found["name"], {}).setdefault(found["time"], []).append(own)
        elif (found := _canvas_name(entry)) and (
            uploads[found["upload"]] == 1 or not found["upload"]
        ):
            key = (found["name"] or found["id"], found["id"])
            known.setdefault(key, []).extend(_before_canvas(entry.renamed(found["file"])))
        else:
            loose.setdefault(entry.stem, []).append(entry)
    namesakes = Counter(name for name, _ in known)
    students = [
        Student(name if namesakes[name] == 1 else f"{name} ({number})", own)
        for (name, number), own in known.items()
    ]
    short = _told_apart(list(attempts))
    students += [Student(short[name], times[max(times)]) for name, times in attempts.items()]
    return students + [Student(name, own, is_loose=True) for name, own in loose.items()]


def _canvas_name(entry: Entry) -> re.Match[str] | None:
    return _CANVAS.fullmatch(entry.name)


def _before_canvas(entry: Entry) -> list[Entry]:
    """Canvas turns a second upload of utils.py into utils-1.py. Data may really be level-1.txt."""
    first = entry.renamed(_CANVAS_VERSION.sub("", entry.name))
    if entry.suffix in CODE:
        return [first]
    return [entry] if may_hold_work(entry) or first.name == entry.name else [entry, first]


def with_short_names(students: Sequence[Student]) -> list[Student]:
    """Drop the words that all loose names share, as in snake-NAME, unless only numbers remain."""
    names = [
        student.name
        for student in students
        if student.is_loose and any(map(may_hold_work, student.entries))
    ]
    short = _told_apart(names)
    if not all(any(map(str.isalpha, name)) for name in short.values()):
        return list(students)
    return [student._replace(name=short.get(student.name, student.name)) for student in students]


def _shared(lists: Sequence[list[str]]) -> int:
    """How many items all these begin with."""
    columns = map(set, zip(*lists, strict=False))
    return len(list(itertools.takewhile(lambda column: len(column) == 1, columns)))


def _told_apart(names: Sequence[str]) -> dict[str, str]:
    """Each name without the words that all begin or end with."""
    if len(names) < 2:
        return {name: name for name in names}
    # Words stand at the even places, and their separators at the odd ones.
    pieces = [_SEPARATOR.split(name) for name in names]
    spare = min(map(len, pieces)) - 1
    start = min(_shared(pieces) // 2 * 2, spare)
    end = min(_shared([own[::-1] for own in pieces]) // 2 * 2, spare - start)
    return {
        name: "".join(own[start : len(own) - end]) or name
        for name, own in zip(names, pieces, strict=True)
    }
