"""The copies that a run keeps of what it needs from outside, so that it outlives those files."""

import contextlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from snake_agents.storage import runs
from snake_agents.support import trust
from snake_agents.support.files import Files, digest_of, write_files
from snake_env.user_files.opened_files import OpenedFiles
from snake_env.user_files.packing import file_of, files_of, pack


class Packed(NamedTuple):
    """An agent or some code as files, which can be kept in a run or sent to another machine."""

    #: What stands for it, as a path from the files' folder: "" is the folder itself. With no
    #: files, it is a name.
    entry: str
    files: Files
    #: The file of code that was copied, and then those that its options name.
    originals: Sequence[Path] = ()
    #: If the entry is the value of a built-in agent's option, the text before it.
    prefix: str = ""

    def text_for(self, path: str) -> str:
        """What stands for it once its entry lies at this path."""
        return f"{self.prefix}{path!r}" if self.prefix else path


def pack_code(
    code: object, opened: OpenedFiles | None = None, named: Sequence[Path] = ()
) -> Packed:
    """A reference's or an object's code, with the `named` files and what it was seen to open."""
    file = file_of(code)
    return Packed(*pack(code, opened, named), [file.resolve(), *named] if file else ())


class Bundle(Files):
    """The files that a run holds, by their paths from its folder.

    Each copy's folder is named by its content, so two records are equal only if their opponents
    and their code are. `opened` tells which data goes with the code.
    """

    def __init__(self, opened: OpenedFiles | None = None) -> None:
        self.opened = opened
        #: The files that were copied, as in `Packed`, by the folder of their copies.
        self.originals: dict[str, Sequence[Path]] = {}

    def add(self, packed: Packed) -> str:
        """Add these files, and return the path of their entry from the run's folder."""
        if not packed.files:
            return packed.entry
        folder = f"{runs.HELD}/{digest_of(packed.files)[:16]}"
        self.update({f"{folder}/{path}": content for path, content in packed.files.items()})
        if packed.originals:
            self.originals[folder] = packed.originals
        return packed.text_for(f"{folder}/{packed.entry}" if packed.entry else folder)

    def add_code(self, code: object) -> str:
        """Hold a reference's or an object's code, and return the reference to the copy."""
        return self.add(pack_code(code, self.opened))

    def watching(self) -> contextlib.AbstractContextManager[object]:
        """A block in which the files that the code opens are noted, for `catch_up`."""
        return self.opened if self.opened and self.originals else contextlib.nullcontext()

    def catch_up(self) -> None:
        """Add what the code has opened since it was copied. No copy is replaced or renamed."""
        for folder, (code, *named) in self.originals.items():
            for path, content in files_of(code, self.opened, named).items():
                self.setdefault(f"{folder}/{path}", content)


def store(folder: Path, record: runs.Record, files: Files) -> None:
    """Write a run's bundled files, and note outside the run that this user trained it."""
    write_files(folder, files)
    note_as_own(record, files)


def note_as_own(record: runs.Record, files: Files) -> None:
    if runs.names_code(record) or files:
        trust.note_as_own(runs.fingerprint(record, files))


def record_file(record: runs.Record) -> Files:
    return {runs.RECORD: json.dumps(record, indent=1).encode()}
