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
    """Text stays text: where it might not, it gets the apostrophe that spreadsheets go by."""
    content = io.BytesIO()
    lines = io.TextIOWrapper(content, "utf-8", "replace", newline="")
    as_text = functools.lru_cache(_as_text)
    csv.writer(lines).writerows(
        [as_text(it) if isinstance(it, str) else it for it in row]
        for row in itertools.chain([header], rows)
    )
    lines.flush()
    with replacing(path, follow_link=True) as draft, draft.open("wb") as file:
        # Excel needs the byte order mark to read UTF-8, and some other readers stumble on it.
        file.write(b"" if (data := content.getvalue()).isascii() else codecs.BOM_UTF8)
        file.write(data)


def _as_text(cell: str) -> str:
    return f"'{cell}" if _NOT_TEXT.fullmatch(cell) else cell
