"""Writing files so that nothing is lost."""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft that takes the place of `path` once it is whole. A kill leaves the old file."""
    draft = path.with_name(f".draft-{path.name}")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_output(path: Path, suffixes: tuple[str, ...]) -> Path:
    """Refuse a file that could not be written, before the work that fills it."""
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"{path} must end in {' or '.join(suffixes)}")
    if not path.parent.is_dir():
        raise ValueError(f"there is no folder {path.parent}")
    return path


def first_free(name: str, suffix: str = "") -> Path:
    numbered = (Path(f"{name}-{number}{suffix}") for number in itertools.count(1))
    return next(path for path in numbered if not path.exists())
