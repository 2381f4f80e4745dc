"""Writing files so that nothing is lost, and reading those that others wrote."""

import hashlib
import io
import itertools
import os
import re
import secrets
import shutil
import sys
import time
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from snake_env.support import checks
from snake_env.support.waits import waiting_for

#: The contents of files, by relative path with forward slashes.
Files = dict[str, bytes]
LOCK = ".lock"
# Weights hardly compress, so an archive that swells more than this is no model.
_ALWAYS_ALLOWED, _MOST_SWELLING = 2**26, 50
#: The seconds to wait for a file that is in use. A virus scanner or another command soon lets go.
PATIENCE = 2.0
_ACCESS_DENIED, _SHARING_VIOLATION = 5, 32  # among Windows's errors
#: What Windows does not take in a file's name, and the names of its devices.
_NOT_PORTABLE = re.compile(
    r'[\x00-\x1f\ud800-\udfff<>:"/\\|?*]|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.I
)


class FileInUse(OSError):
    """Windows replaces no file that a program has open."""


@contextmanager
def replacing(path: Path, follow_link: bool = False) -> Iterator[Path]:
    """Yields a draft that replaces `path` once it is whole, and keeps the old file's mode.

    A kill or a full disk leaves the old file. Give `follow_link` for a path that the user named.
    Otherwise a link is replaced, since one that came in someone else's folder could lead anywhere.
    """
    target = _file_behind(path) if follow_link else path
    draft = target.with_name(f".draft-{path.name}")
    try:
        draft.unlink(missing_ok=True)  # one that came with the folder could be a link
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        _move(draft, target)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(draft)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def replacing_files(folder: Path, last: str = "") -> Iterator[Path]:
    """Yields an empty folder, whose files move into `folder` once the block has written them all.

    A full disk leaves all the old files, since a move takes no room. Files named `last` move last.
    If one of the old files stays in use, none moves, and `FileInUse` is raised.
    """
    draft = folder / ".draft-files"
    shutil.rmtree(draft, ignore_errors=True)  # a kill may have left one
    draft.mkdir()
    try:
        yield draft
        names = [path.relative_to(draft) for path in draft.rglob("*") if path.is_file()]
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            _wait_until_free(folder / name)
        for name in sorted(names, key=lambda name: name.name == last):
            _move(draft / name, folder / name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _move(draft: Path, target: Path) -> None:
    # Windows has only one mode to copy, read-only, and could then not remove the draft.
    if sys.platform != "win32" and target.is_file() and not target.is_symlink():
        shutil.copymode(target, draft)
    _replace(draft, target)


def _wait_until_free(path: Path) -> None:
    """To move a file onto itself changes nothing, and fails if it is in use."""
    if path.is_file():
        _replace(path, path)


def _replace(source: Path, target: Path) -> None:
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            source.replace(target)
            return
        except OSError as error:  # the user knows of no draft
            if getattr(error, "winerror", None) not in (_ACCESS_DENIED, _SHARING_VIOLATION):
                raise OSError(error.errno, error.strerror, str(target)) from None
        if time.monotonic() >= deadline:
            raise FileInUse(f"{target} is open in another program, or is read-only")
        with waiting_for(f"waiting for another program to close {target}"):
            time.sleep(0.1)


def locked(folder: Path, refusal: str) -> AbstractContextManager:
    """Lock a folder for a `with` block. If another process has it, raise `BadValue(refusal)`."""
    try:
        return FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise checks.BadValue(refusal) from None


def _file_behind(path: Path) -> Path:
    """The file that a path's links lead to. Refuses a folder, a device or a pipe."""
    if path.exists() and not path.is_file():
        raise checks.BadValue(f"{path} is {'a folder' if path.is_dir() else 'no ordinary file'}")
    return Path(os.path.realpath(path))


def check_output(path: Path, suffixes: tuple[str, ...]) -> Path:
    """Refuse a file that could not be written, before the work that fills it."""
    if path.suffix.lower() not in suffixes:
        raise checks.BadValue(f"{path} must end in {' or '.join(suffixes)}")
    if not path.parent.is_dir():
        raise checks.BadValue(f"there is no folder {path.parent}")
    target = _file_behind(path)
    with _refusing_unwritable(path):
        _try_a_file_in(target.parent)
        _wait_until_free(target)
        if target.exists():
            target.open("r+b").close()
    return path


def files_under(folder: Path, subfolder: str = "") -> Files:
    """Read all the files in a folder, or in one subfolder. They are named from `folder`."""
    paths = (path for path in (folder / subfolder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def check_writable(folder: Path) -> None:
    """Refuse a folder in which no file could be made."""
    with _refusing_unwritable(folder):
        _try_a_file_in(folder)


def _try_a_file_in(folder: Path) -> None:
    # On Windows, `tempfile` answers a refusal by trying two billion other names.
    (trial := folder / f".draft-{secrets.token_hex(4)}").touch(exist_ok=False)
    trial.unlink()


@contextmanager
def _refusing_unwritable(path: Path) -> Iterator[None]:
    try:
        yield
    except FileInUse as error:
        raise checks.BadValue(str(error)) from None
    except OSError as error:
        raise checks.BadValue(f"{path} cannot be written: {error.strerror}") from None


def portable_name(name: str) -> str:
    """`name`, with an underscore wherever Windows would refuse it for a file."""
    return _NOT_PORTABLE.sub("_", name)


def first_free(name: str, suffix: str = "") -> Path:
    numbered = (Path(f"{name}-{number}{suffix}") for number in itertools.count(1))
    return next(path for path in numbered if not os.path.lexists(path))


def digest_of(files: Mapping[str, bytes]) -> str:
    whole = hashlib.sha256()
    for name in sorted(files):
        whole.update(hashlib.sha256(os.fsencode(name)).digest())
        whole.update(hashlib.sha256(files[name]).digest())
    return whole.hexdigest()


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        path = folder / name
        if not path.resolve().is_relative_to(folder.resolve()):
            raise checks.BadValue(f"the path {name!r} leaves its folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(content)


def read_file(path: Path) -> bytes:
    """Read an ordinary file. Refuses a device or a pipe, which might never end."""
    if not path.is_file():
        raise checks.BadValue(f"there is no file {path}")
    return path.read_bytes()


def unzip(content: bytes) -> Files:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members, files = archive.infolist(), {}
        if sum(member.file_size for member in members) > _ALWAYS_ALLOWED + _MOST_SWELLING * len(
            content
        ):
            raise ValueError("it is too large when unpacked")
        for member in members:
            # Only with these two, and a size to read, does zipfile stop at the size declared.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("it has an unusual kind of compression")
            with archive.open(member) as file:
                files[member.filename] = file.read(member.file_size)
    return files


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn any error in this block into one line, which says that `path` is not `kind`."""
    try:
        yield
    except (checks.BadInput, ImportError):
        raise
    except Exception as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error) or repr(error)
        raise checks.BadValue(f"{path} is not {kind}: {cause.splitlines()[0][:300]}") from None
