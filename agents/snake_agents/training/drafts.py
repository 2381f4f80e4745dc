"""Replaces several of a run's files together, so that a full disk leaves all the old ones."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from snake_agents.storage.runs import RECORD


@contextmanager
def replacing_files(folder: Path) -> Iterator[Path]:
    """An empty folder. Once the block has filled it, its files move to their places in `folder`."""
    draft = folder / ".draft-checkpoint"
    shutil.rmtree(draft, ignore_errors=True)  # a kill may have left one
    draft.mkdir()
    try:
        yield draft
        names = [path.relative_to(draft) for path in draft.rglob("*") if path.is_file()]
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        # A move takes no room. Records go last, so that none tells of files that are not there.
        for name in sorted(names, key=lambda name: name.name == RECORD):
            if (folder / name).is_file():
                shutil.copymode(folder / name, draft / name)
            (draft / name).replace(folder / name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
