"""Tables for a spreadsheet."""

import codecs
import csv
import functools
import io
import itertools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from snake_agents.support.files import replacing

#: The tables in the folder of a sweep or a bench.
SCORES, CURVES = "scores.csv", "curves.csv"
# What a spreadsheet would take for a formula, a number, a date or a truth value.
_NOT_TEXT = re.compile(r"\s*([-=+@].*|[\d.][\d\s.,:/%e+-]*|true|false)|[\t\r].*", re.I | re.S)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table. Text that a spreadsheet would misread gets a leading apostrophe."""
    lines, as_text = io.StringIO(newline=""), functools.lru_cache(_as_text)
    csv.writer(lines).writerows(
        [as_text(cell) if isinstance(cell, str) else cell for cell in row]
        for row in itertools.chain([header], rows)
    )
    data = lines.getvalue().encode(errors="replace")
    with replacing(path, follow_link=True) as draft:
        # Excel needs the byte order mark to read UTF-8, and some other readers stumble on it.
        draft.write_bytes(data if data.isascii() else codecs.BOM_UTF8 + data)


def _as_text(cell: str) -> str:
    return f"'{cell}" if _NOT_TEXT.fullmatch(cell) else cell
