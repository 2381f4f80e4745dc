"""Level text: reading it as people save it, and writing it."""

import functools
import itertools
import math
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from snake_env.grid.config import MAX_SIDE
from snake_env.support.checks import BadType, BadValue
from snake_env.support.waits import notice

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


#: The levels of the latest list, by their text and `wrap`: a command makes one game many times.
_latest_list: dict[tuple[str, bool], Level] = {}


@functools.cache
def shipped_levels() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in _SHIPPED.glob("*.txt")))


@functools.cache
def names_by_text() -> dict[str, str]:
    """From the text of each shipped level to its name."""
    return {_load(path, False, "level").text: path.stem for path in _SHIPPED.glob("*.txt")}


def load_levels(source: object, wrap: bool) -> list[Level]:
    """The `level` option: a name, a path, level text, or a list of them."""
    if not isinstance(source, list | tuple):
        return [_load(source, wrap, "level")]
    if not 1 <= len(source) <= MAX_LEVELS:
        raise BadValue(f"a list of levels must hold 1 to {MAX_LEVELS}, not {len(source)}")
    levels = []
    for place, item in enumerate(source, 1):
        levels.append(_load(item, wrap, f"level {place}"))
        check_room(len(source), math.prod(levels[-1].size))  # before the rest are read
    _latest_list.clear()
    _latest_list.update({(level.text, wrap): level for level in levels})
    return levels


def check_room(count: int, cells: int) -> None:
    """Refuse levels that take too much memory. Each takes as much as the largest."""
    if count * cells > MAX_CELLS_IN_LEVELS:
        raise BadValue(f"these levels hold more than the limit of {MAX_CELLS_IN_LEVELS} cells")


def _load(source: object, wrap: bool, label: str) -> Level:
    if not isinstance(source, str | os.PathLike):
        raise BadType(f"{label} must be a name, a path or level text, not {source!r}")
    if isinstance(source, str) and _is_text(source):
        return _parse(source, wrap, label)
    path = Path(source)
    if isinstance(source, str) and source.lower() in shipped_levels():
        if path.is_file():
            notice(f"{source} is the shipped level; for the file of that name, write ./{source}")
        path = _SHIPPED / f"{source.lower()}.txt"
    try:
        with path.expanduser().open(encoding="utf-8-sig") as file:
            text = file.read(MAX_TEXT + 1)
    except UnicodeDecodeError:
        raise BadValue(f"level file {source} is not UTF-8 text; save it as UTF-8") from None
    except (OSError, RuntimeError, ValueError) as error:  # also ~nobody, and a null in the name
        why = getattr(error, "strerror", error)
        raise BadValue(
            f"{label} {str(source)[:200]!r} is no file that can be read ({why}), "
            f"and none of the shipped levels: {', '.join(shipped_levels())}"
        ) from None
    return _parse(text, wrap, f"level file {source}")


def _is_text(source: str) -> bool:
    return "\n" in source or "\r" in source or not _STRAY.search("".join(source.split()))


def _parse(text: str, wrap: bool, label: str) -> Level:
    if len(text) > MAX_TEXT:
        raise BadValue(f"{label} is longer than the limit of {MAX_TEXT} characters")
    if known := _latest_list.get((text.removesuffix("\n"), wrap)):
        return known
    lines = text.removeprefix("\ufeff").splitlines()
    places = [place for place, line in enumerate(lines) if line.strip()]
    if not places:
        raise BadValue(f"{label} is empty")
    if len(places) > 1 and _is_title(lines[places[0]].strip(), len(lines[places[1]].strip())):
        del places[0]
    rows = [lines[place].strip() for place in places]
    try:
        _check_is_one_board(rows, places)
        if not any("." in row for row in rows):
            rows = _read_spaces(rows, lines, places)
        _check_shape(rows)
        return _trace_snake(tuple(row.upper().replace("V", "v") for row in rows), wrap)
    except _Fault as fault:
        (row, column), problem = fault.args
        line = "" if places[row] == row else f" (line {places[row] + 1})"
        raise BadValue(f"{label}, row {row + 1}, column {column + 1}{line}: {problem}") from None


class _Fault(Exception):
    """A mistake in level text, with its position."""


def _is_title(line: str, width: int) -> bool:
    """Words on top are a title, unless they may be a mistyped row, or a row with a remark."""
    strays, first = _STRAY.findall(line), line.split()[0]
    may_be_row = len(line) == width or (len(first) == width > 3 and not _STRAY.search(first))
    return not may_be_row and len(set(strays)) > 2 and 2 * len(strays) > len(line)


def _check_is_one_board(rows: list[str], places: list[int]) -> None:
    """Blank lines count for nothing, unless they part blocks of rows that could each be a board."""
    gaps = [below - above for above, below in itertools.pairwise(places)]
    usual = min(gaps, default=1)  # text can be double-spaced
    starts = [row for row, gap in enumerate(gaps, 1) if gap > usual and not _joins(rows, row)]
    blocks = [
        start for start, end in itertools.pairwise([0, *starts, len(rows)]) if end - start > 1
    ]
    if len(blocks) > 1:
        raise _Fault(
            (blocks[1], 0),
            "a second board may start here, after the blank line; give several boards as a list "
            "of levels, or take the blank line out of a single one",
        )


def _joins(rows: list[str], row: int) -> bool:
    """Whether the snake, or a wall round the whole board, runs on from the row above to this."""
    above, below = rows[row - 1].upper(), rows[row].upper()
    snake_crosses = any(
        (upper == "V" and lower in "H>V<") or (lower == "^" and upper in "H^><")
        for upper, lower in zip(above, below, strict=False)
    )
    is_framed = not (rows[0] + rows[-1]).strip("#") and _has_walls_at_the_ends([above, below])
    return snake_crosses or (is_framed and bool(above.strip("#") and below.strip("#")))


def _has_walls_at_the_ends(rows: list[str]) -> bool:
    return all(row[0] == row[-1] == "#" for row in rows)


def _read_spaces(rows: list[str], lines: list[str], places: list[int]) -> list[str]:
    """On a board with no `.`, spaces may be the free cells. Between side walls they must be."""
    drawn = [lines[place].strip("\t") for place in places]
    # A row of free cells would look blank.
    has_blank_row = any(
        line.isspace() and len(line) >= len(drawn[0].rstrip()) and "\t" not in line
        for line in lines
    )
    indents = {len(line) - len(line.lstrip()) for line in drawn}
    is_spread_out = all(row[1::2].isspace() for row in rows)
    if _has_walls_at_the_ends(rows) and len(indents) == 1 and not (has_blank_row or is_spread_out):
        return [re.sub("[ \xa0]", ".", row) for row in rows]
    spaced = [row for row, line in enumerate(drawn) if line.split() != [line]]
    if spaced or has_blank_row:
        raise _Fault(
            (spaced[0] if spaced else 0, 0),
            "this board has spaces and no '.', so they may be free cells or only layout; "
            "write '.' for each free cell, or take the spaces out",
        )
    return rows


def _check_shape(rows: list[str]) -> None:
    width = len(rows[0])
    for row, line in enumerate(rows):
        if row == MAX_SIDE or len(line) > MAX_SIDE:
            column = MAX_SIDE if len(line) > MAX_SIDE else 0
            raise _Fault((row, column), f"a side can be at most {MAX_SIDE} cells")
        if stray := _STRAY.search(line):
            hint = "; a free cell is '.', and nothing parts the cells" * stray[0].isspace()
            raise _Fault((row, stray.start()), f"{stray[0]!r} is none of # . * H ^ > v <{hint}")
        if len(line) != width:
            problem = f"this row has {len(line)} cells, but the first has {width}"
            raise _Fault((row, min(len(line), width)), problem)


def _find(rows: Iterable[str], symbols: str) -> list[Position]:
    pattern = re.compile(f"[{re.escape(symbols)}]")
    return [
        (row, match.start()) for row, line in enumerate(rows) for match in pattern.finditer(line)
    ]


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
