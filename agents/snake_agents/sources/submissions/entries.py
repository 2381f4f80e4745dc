"""Folders and zips as one kind of tree, without the clutter that tools leave in them."""

import contextlib
import dataclasses
import functools
import io
import itertools
import re
import sys
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from snake_agents.storage import runs
from snake_agents.support.files import Files, portable_name, read_file, reading
from snake_env.support.checks import BadValue

#: The limits on what one student hands in, once it is unpacked.
MOST_BYTES, MOST_FILES, MOST_FOLDERS_DEEP, MOST_ZIPS_DEEP = 2**28, 5000, 20, 3
CODE = (".py", ".ipynb")
# Moodle's folder for a student with no first name can begin with a dot.
_CLUTTER = re.compile(
    r"\._.*|\.(?!.*_assignsubmission_).*|__MACOSX|__pycache__|site-packages|node_modules"
    r"|Thumbs\.db|desktop\.ini",
    re.IGNORECASE | re.DOTALL,
)
_MARKS_OF_AN_ENVIRONMENT = {"pyvenv.cfg", "conda-meta"}


@dataclasses.dataclass(frozen=True)
class Entry:
    """A file or a folder, on disk or in a zip. Nothing of it is read until it is asked for."""

    name: str
    #: A file has a `size` and can be `read`. A folder has a `listing`.
    size: int = 0
    read: Callable[[], bytes] = bytes
    listing: Callable[[], Iterable["Entry"]] | None = None

    @property
    def suffix(self) -> str:
        return "" if self.listing else PurePosixPath(self.name).suffix.lower()

    @property
    def stem(self) -> str:
        return self.name if self.listing else PurePosixPath(self.name).stem

    def renamed(self, name: str) -> "Entry":
        return dataclasses.replace(self, name=name)

    def children(self) -> list["Entry"]:
        """What a folder holds, by name, without clutter and virtual environments."""
        found = (child for child in self._listed() if not _CLUTTER.fullmatch(child.name))
        kept = (child for child in found if not child._is_environment())
        return sorted(kept, key=lambda child: child.name)

    def holds(self, name: str) -> bool:
        return any(child.name == name for child in self._listed())

    def _listed(self) -> list["Entry"]:
        return list(self.listing()) if self.listing else []

    def _is_environment(self) -> bool:
        try:
            inside = self._listed()
        except OSError:  # that is told when the folder is read
            return False
        has_mark = any(child.name in _MARKS_OF_AN_ENVIRONMENT for child in inside)
        return has_mark and not any(child.suffix in CODE for child in inside)


def entry_at(path: Path, link_levels: int = 1) -> Entry:
    """A file or folder on disk. Links are followed only `link_levels` down from it.

    The teacher may link to a student's work, but a student's link could lead to another's.
    """
    name = unicodedata.normalize("NFC", path.name)
    if not path.is_dir():
        size = path.stat().st_size if path.is_file() else 0
        return Entry(name, size, functools.partial(read_file, path))

    @functools.cache
    def listing() -> list[Entry]:
        paths = (inner for inner in path.iterdir() if link_levels > 0 or not inner.is_symlink())
        return [entry_at(inner, link_levels - 1) for inner in paths]

    return Entry(name, listing=listing)


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Entry]:
    """A folder, or a zip as a folder, which can be read inside this block."""
    if path.is_dir():
        yield entry_at(path.resolve())
        return
    with path.open("rb") as file:
        yield _zip_as_folder(path.stem, file)


def unzipped(entry: Entry) -> Entry:
    if entry.size > MOST_BYTES:
        raise _too_large()
    return _zip_as_folder(entry.stem, io.BytesIO(entry.read()))


def _zip_as_folder(name: str, file: BinaryIO) -> Entry:
    with reading(Path(f"{name}.zip"), "a zip that can be read"):
        try:  # macOS writes names in UTF-8, and does not say so
            archive = zipfile.ZipFile(file, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            archive = zipfile.ZipFile(file)
    members = []
    for member in archive.infolist():
        parts = re.split(r"[/\\]", unicodedata.normalize("NFC", member.filename))
        if sys.platform == "win32":  # or one stray file from a Mac would cost a student the mark
            parts = list(map(portable_name, parts))
        # A folder's last part is "". No part can lead upwards.
        members.append(([part for part in parts[:-1] if part.strip(".")] + parts[-1:], member))
    return _zip_folder(name, archive, members, 0)


def _zip_folder(
    name: str,
    archive: zipfile.ZipFile,
    members: list[tuple[list[str], zipfile.ZipInfo]],
    depth: int,
) -> Entry:
    @functools.cache
    def listing() -> list[Entry]:
        files, folders = [], dict[str, list]()
        for parts, member in members:
            if len(parts) > depth + 1:
                folders.setdefault(parts[depth], []).append((parts, member))
            elif parts[depth]:
                read = functools.partial(_read_member, archive, member, parts[depth])
                files.append(Entry(parts[depth], member.file_size, read))
        return files + [_zip_folder(key, archive, folders[key], depth + 1) for key in folders]

    return Entry(name, listing=listing)


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> bytes:
    with reading(Path(name), "a file that can be unzipped"):
        if member.flag_bits & 1:
            raise ValueError("it needs a password")
        # Only with these two, and a size to read, does zipfile stop at the size declared.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("it has an unusual kind of compression")
        with archive.open(member) as file:
            return file.read(member.file_size)


def is_model(folder: Entry) -> bool:
    """Whether it is a run, or the inside of a Stable-Baselines3 zip."""
    return folder.holds(runs.RECORD) or (folder.holds("data") and folder.holds("policy.pth"))


class OverLimit(BadValue):
    """A submission is too large or too deep to read."""


def _too_large() -> OverLimit:
    return OverLimit(f"it holds more than the limit of {MOST_BYTES >> 20} MiB")


class Unpacker:
    """Reads one student's files. A zip with code in it becomes a folder of the same name."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._found: dict[str, Entry] = {}
        self._bytes, self._count = 0, itertools.count(1)
        #: The paths of the runs and saved models, and why some zips could not be opened.
        self.models: list[str] = []
        self.damaged: list[str] = []
        for entry in entries:
            self._add(entry, PurePosixPath(entry.name), 0)
        #: They are read only now, when all are known to be within the limits.
        self.files: Files = {path: entry.read() for path, entry in self._found.items()}

    def _add(self, entry: Entry, path: PurePosixPath, zips_deep: int) -> None:
        self._bytes += entry.size
        if self._bytes > MOST_BYTES:
            raise _too_large()
        if next(self._count) > MOST_FILES:
            raise OverLimit(f"it holds more than the limit of {MOST_FILES:,} files")
        if len(path.parts) > MOST_FOLDERS_DEEP:
            raise OverLimit(f"its folders are more than {MOST_FOLDERS_DEEP} deep")
        if entry.suffix == ".zip" and (inside := self._work_in(entry, path, zips_deep)):
            entry, zips_deep = inside, zips_deep + 1
        if entry.holds(runs.RECORD) or entry.suffix == ".onnx":
            self.models.append(str(path))
        if entry.listing:
            for child in entry.children():
                self._add(child, path / child.name, zips_deep)
        elif self._found.setdefault(str(path), entry) is not entry:
            raise BadValue(f"it holds two files named {path}")

    def _work_in(self, entry: Entry, path: PurePosixPath, zips_deep: int) -> Entry | None:
        """The zip as a folder, unless it is a model, damaged, or only data for the agent."""
        try:
            inside = unzipped(entry)
        except BadValue as error:
            self.damaged.append(str(error))
            return None
        if is_model(inside) and not inside.holds(runs.RECORD):
            self.models.append(str(path))
            return None
        if not may_hold_work(inside):
            return None
        if zips_deep >= MOST_ZIPS_DEEP:
            raise OverLimit(f"its zips are more than {MOST_ZIPS_DEEP} deep")
        return inside


def may_hold_work(entry: Entry, levels: int = MOST_FOLDERS_DEEP) -> bool:
    """Whether it is or has code, a zip or a run. What is too deep or cannot be listed may."""
    if not entry.listing:
        return entry.suffix in (*CODE, ".zip", ".onnx") or entry.name == runs.RECORD
    try:
        return not levels or any(may_hold_work(child, levels - 1) for child in entry.children())
    except OSError:
        return True
