"""What a guarded agent prints: it is shown under the agent's name, and its start is kept."""

import io
from typing import TextIO

from snake_agents.core import thoughts

#: The bytes that are kept, in memory that the guard can read after a crash.
KEPT = 8000


class NamedOutput(io.TextIOBase):
    """Writes whole lines, so that those of several processes do not run into each other."""

    # The base class has these, as None, so `__getattr__` is not asked for them.
    encoding, errors = "utf-8", "replace"

    def __init__(self, stream: TextIO, kept: memoryview, name: str, most: int) -> None:
        """Only `most` characters are shown, or thirty agents that print would bury the table."""
        self._stream, self._room, self._left = stream, kept, most
        self.unfinished_line = ""
        self._label = f"[{name if name.isprintable() else ascii(name)}] "
        self._is_quiet = not most

    def write(self, text: str) -> int:
        if self._room:
            data = text[:KEPT].replace("\0", "").encode(errors="replace")[: len(self._room)]
            self._room[: len(data)], self._room = data, self._room[len(data) :]
        if self._left >= 0 and not self._is_quiet:
            *lines, self.unfinished_line = (self.unfinished_line + text[: self._left]).split("\n")
            self._show(lines)
            self._left -= 0 if thoughts.is_watched() else len(text)
            if self._left < 0:
                self.flush()
                self._show(["[the rest of what this agent prints is left out]"])
        return len(text)

    def flush(self) -> None:
        line, self.unfinished_line = self.unfinished_line, ""
        self._show([line] if line else [])

    def _show(self, lines: list[str]) -> None:
        if lines:
            self._stream.write("".join(f"{self._label}{line}\n" for line in lines))
            self._stream.flush()

    def __getattr__(self, name: str) -> object:
        return getattr(self._stream, name)

    def fileno(self) -> int:
        return self._stream.fileno()
