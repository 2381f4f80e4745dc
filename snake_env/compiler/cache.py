"""Compiled kernels on disk. A file that cannot be read or written only costs a compilation."""

import contextlib
import hashlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

import numba
from platformdirs import user_cache_path

_MOST_FILES, _CHECKSUM_BYTES = 2000, 32
#: The holder of a claim may have been stopped, as by Ctrl-Z.
_SECONDS_TO_WAIT = 20


def _path(key: str) -> Path:
    try:
        folder = numba.config.CACHE_DIR or user_cache_path().expanduser()
    except RuntimeError:  # No home. A shared folder would let other users plant code.
        folder = os.devnull
    return Path(folder, "snake-gymnasium", f"{key}.nbc")


def load(key: str) -> bytes | None:
    try:
        stored = _path(key).read_bytes()
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if hashlib.sha256(content).digest() == checksum else None


@contextlib.contextmanager
def claimed(key: str) -> Iterator[None]:
    """Held while a kernel is compiled, so that other processes wait for it instead."""
    from filelock import FileLock  # slow to import, and needless on a full cache

    path = _path(key).with_suffix(".lock")
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError, NotImplementedError):  # on a disk that has no locks
            stack.enter_context(FileLock(path, _SECONDS_TO_WAIT))
        try:
            yield
        finally:
            with contextlib.suppress(OSError):
                path.unlink()


def save(key: str, content: bytes) -> None:
    path = _path(key)
    draft = path.with_suffix(f".{secrets.token_hex(4)}")
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(hashlib.sha256(content).digest() + content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        # Every edit of a compiled function leaves a file behind.
        for old in sorted(path.parent.glob("*.nbc"), key=os.path.getmtime)[:-_MOST_FILES]:
            old.unlink()
