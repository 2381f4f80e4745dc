"""The files that marking writes. Their paths are checked before the class is played."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from snake_agents.evaluation.ranking import write_episodes
from snake_agents.marking.marks import Marks, students_among
from snake_agents.sources.source import AgentSource
from snake_agents.sources.submissions.source import SubmissionSource
from snake_agents.support import trust
from snake_agents.support.files import check_output, check_writable, portable_name, replacing
from snake_env.support.checks import BadValue

_MOST_BYTES_IN_A_NAME = 200


@dataclass(frozen=True)
class Outputs:
    """The paths of `--csv`, `--marks`, `--html` and `--feedback`."""

    episodes: Path | None = None
    marks: Path | None = None
    page: Path | None = None
    feedback: Path | None = None

    @property
    def has_replays(self) -> bool:
        return bool(self.page or self.feedback)

    def check(self, sources: Sequence[AgentSource]) -> None:
        students = students_among(sources)
        if (self.marks or self.feedback) and not students:
            raise BadValue("--marks and --feedback are for students' agents; name their folder")
        pages = list(self._pages(students).values())
        classes = [source.path for source in sources if isinstance(source, SubmissionSource)]
        check_apart([self.episodes, self.marks, self.page, self.feedback, *pages], classes)
        if self.episodes:
            check_output(self.episodes, (".csv",))
        if self.marks:
            check_replaceable(self.marks, ".csv")
        if self.page:
            check_replaceable(self.page, ".html")
        if self.feedback:
            _check_folder(self.feedback, pages)

    def _pages(self, students: Sequence[str]) -> dict[str, Path]:
        """By student. No two differ only in letter case, which some systems ignore."""
        pages, taken = {}, set[str]()
        for name in students if self.feedback else ():
            safe = re.sub(r"^\.", "_", portable_name(name))  # or the page would be hidden
            safe = safe.encode()[:_MOST_BYTES_IN_A_NAME].decode(errors="ignore")
            stem, number = safe, 1
            while stem.casefold() in taken:
                stem = f"{safe} ({(number := number + 1)})"
            taken.add(stem.casefold())
            pages[name] = Path(self.feedback or "", f"{stem}.html")
        return pages

    def write(self, marks: Marks) -> Iterable[str]:
        """Yields a line about each, once it is written."""
        if self.episodes:
            write_episodes(marks.rankings, self.episodes)
            yield f"Saved the episodes in {self.episodes}"
        if self.marks:
            _check_is_own(self.marks)
            marks.write_csv(self.marks)
            trust.note_as_own(trust.file_digest(self.marks))
            yield f"Saved the marks in {self.marks}"
        if not self.has_replays:
            return
        from snake_agents.marking import pages

        if self.page:
            write_page(self.page, pages.class_page(marks))
            yield f"Saved the ranking and the replays in {self.page}"
        if self.feedback:
            self.feedback.mkdir(exist_ok=True)
            for name, path in self._pages(marks.students).items():
                write_page(path, pages.student_page(marks, name))
            yield f"Saved a page for each student in {self.feedback}"


def check_apart(outputs: Iterable[Path | None], classes: Iterable[Path | None]) -> None:
    """Refuse an output that is named twice, or lies among students' work."""
    folders, seen = {os.path.realpath(folder): folder for folder in classes if folder}, set[Path]()
    for path in filter(None, outputs):
        if (whole := Path(os.path.realpath(path))) in seen:
            raise BadValue(f"{path} would be written twice; give each output a name of its own")
        seen.add(whole)
        for folder in filter(whole.is_relative_to, folders):
            raise BadValue(
                f"{path} is inside {folders[folder]}, where it would pass for a student's work; "
                "give a path outside it"
            )


def check_replaceable(path: Path, suffix: str) -> None:
    check_output(path, (suffix,))
    _check_is_own(path)


def _check_is_own(path: Path) -> None:
    """A teacher may have added grades or comments to the file of an earlier command."""
    if path.is_file() and path.stat().st_size and not trust.is_own(trust.file_digest(path)):
        raise BadValue(
            f"{path} exists, and is not as this command wrote it; remove it, or give another name"
        )


def _check_folder(folder: Path, pages: Sequence[Path]) -> None:
    if folder.is_dir():
        for page in pages:
            check_replaceable(page, ".html")
    elif os.path.lexists(folder):
        raise BadValue(f"{folder} is no folder")
    elif not folder.parent.is_dir():
        raise BadValue(f"there is no folder {folder.parent}")
    else:
        check_writable(folder.parent)


def write_page(path: Path, page: str) -> None:
    _check_is_own(path)  # again, since it may have been edited while the class played
    with replacing(path, follow_link=True) as draft:
        draft.write_text(page, "utf-8", errors="replace")
    trust.note_as_own(trust.file_digest(path))
