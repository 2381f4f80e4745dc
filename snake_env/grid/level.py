"""Level text: reading it as people save it, and writing it."""

import math
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from snake_env.grid.config import MAX_SIDE

Position = tuple[int, int]

ARROWS = "^>v<"
STEPS = ((-1, 0), (0, 1), (1, 0), (0, -1))
MAX_TEXT = 2**20
MAX_LEVELS, MAX_CELLS_IN_LEVELS = 10_000, 2**25
_SHIPPED = Path(__file__).parent / "levels"
_STRAY = re.compile(r"[^#.*Hh^>vV<]")


@dataclass(frozen=True)
class Level:
    """A checked level. Positions are (row, column), from 0."""

    rows: tuple[str, ...]
    #: Head first; empty if the snake is to be placed at random.
    body: tuple[Position, ...] = ()
    heading: int = ARROWS.index(">")

    @property
    def size(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    @property
    def text(self) -> str:
        return "\n".join(self.rows)


def shipped_levels() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.txt"))


def load_levels(source: Any, wrap: bool) -> list[Level]:
    """The `level` option: a name, a path, level text, or a list of them."""
    if not isinstance(source, list | tuple):
        return [_load(source, wrap, "level")]
    if not 1 <= len(source) <= MAX_LEVELS:
        raise ValueError(f"a list of levels must hold 1 to {MAX_LEVELS}, not {len(source)}")
    levels = []
    for place, item in enumerate(source, 1):
        levels.append(_load(item, wrap, f"level {place}"))
        check_room(len(source), math.prod(levels[-1].size))  # before the rest are read
    return levels


def check_room(count: int, cells: int) -> None:
    """Each level takes as much room as the largest."""
    if count * cells > MAX_CELLS_IN_LEVELS:
        raise ValueError(f"these levels hold more than the limit of {MAX_CELLS_IN_LEVELS} cells")


def _load(source: Any, wrap: bool, label: str) -> Level:
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"{label} must be a name, a path or level text, not {source!r}")
    if isinstance(source, str) and _is_text(source):
        return _parse(source, wrap, label)
    name = str(source).lower()
    path = _SHIPPED / f"{name}.txt" if name in shipped_levels() else Path(source).expanduser()
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_TEXT + 1)
    except UnicodeDecodeError:
        raise ValueError(f"level file {source} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise ValueError(
            f"{label} {str(source)[:200]!r} is no file that can be read ({error.strerror}), "
            f"and none of the shipped levels: {', '.join(shipped_levels())}"
        ) from None
    return _parse(text, wrap, f"level file {source}")


def _is_text(source: str) -> bool:
    return "\n" in source or "\r" in source or not _STRAY.search(source.strip())


def _parse(text: str, wrap: bool, label: str) -> Level:
    if len(text) > MAX_TEXT:
        raise ValueError(f"{label} is longer than the limit of {MAX_TEXT} characters")
    numbered = enumerate(text.removeprefix("\ufeff").splitlines(), 1)
    lines = [(number, line.strip()) for number, line in numbered if line.strip()]
    if not lines:
        raise ValueError(f"{label} is empty")
    if len(lines) > 1 and _is_title(lines[0][1], len(lines[1][1])):
        del lines[0]
    rows = tuple(line.upper().replace("V", "v") for _, line in lines)
    try:
        _check_shape([line for _, line in lines])
        return _trace_snake(rows, wrap)
    except _Fault as fault:
        (row, column), problem = fault.args
        line = "" if lines[row][0] == row + 1 else f" (line {lines[row][0]})"
        raise ValueError(f"{label}, row {row + 1}, column {column + 1}{line}: {problem}") from None


class _Fault(Exception):
    """Takes a position and what is wrong there."""


def _is_title(line: str, width: int) -> bool:
    """Words on top are a title, unless they are as long as a row: that may be a mistyped one."""
    strays = _STRAY.findall(line)
    return len(line) != width and len(set(strays)) > 2 and 2 * len(strays) > len(line)


def _check_shape(rows: list[str]) -> None:
    width = len(rows[0])
    for row, line in enumerate(rows):
        if row == MAX_SIDE or len(line) > MAX_SIDE:
            column = MAX_SIDE if len(line) > MAX_SIDE else 0
            raise _Fault((row, column), f"a side can be at most {MAX_SIDE} cells")
        if stray := _STRAY.search(line):
            raise _Fault((row, stray.start()), f"{stray[0]!r} is none of # . * H ^ > v <")
        if len(line) != width:
            problem = f"this row has {len(line)} cells, but the first has {width}"
            raise _Fault((row, min(len(line), width)), problem)


def _find(rows: Iterable[str], symbols: str) -> list[Position]:
    pattern = re.compile(f"[{re.escape(symbols)}]")
    return [(row, it.start()) for row, line in enumerate(rows) for it in pattern.finditer(line)]


def _trace_snake(rows: tuple[str, ...], wrap: bool) -> Level:
    heads, arrows = _find(rows, "H"), _find(rows, ARROWS)
    if len(heads) > 1:
        raise _Fault(heads[1], "a second head")
    if not heads:
        if arrows:
            raise _Fault(arrows[0], "a body cell, but the level has no head (H)")
        return Level(rows)
    behind: dict[Position, Position] = {}
    for row, column in arrows:
        down, right = STEPS[ARROWS.index(rows[row][column])]
        ahead = (row + down, column + right)
        if wrap:
            ahead = (ahead[0] % len(rows), ahead[1] % len(rows[0]))
        if ahead in behind:
            raise _Fault((row, column), "this body cell points to the same cell as another")
        behind[ahead] = (row, column)
    body = heads
    while body[-1] in behind:
        body.append(behind.pop(body[-1]))
    if behind:
        loose = set(behind.values())
        broken = [cell for ahead, cell in behind.items() if ahead not in loose]
        raise _Fault(min(broken or loose), "this body cell does not lead to the head")
    if not any("." in line or "*" in line for line in rows):
        raise _Fault(body[0], "the snake already fills the board")
    if len(body) == 1:
        return Level(rows, tuple(body))
    return Level(rows, tuple(body), ARROWS.index(rows[body[1][0]][body[1][1]]))
