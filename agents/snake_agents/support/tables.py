"""Results as tables, described once and shown in a terminal, as plain text or as HTML."""

import base64
import dataclasses
import re
import textwrap
from collections.abc import Collection, Iterable, Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from snake_agents.support.encoding import printable

if TYPE_CHECKING:
    from rich.console import Console

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MOST_DECIMALS = 4


class Link(NamedTuple):
    """A cell that leads to `href` in HTML, and is just its text elsewhere."""

    text: str
    href: str

    def __str__(self) -> str:
        return self.text


@dataclasses.dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | Link]]
    #: The columns that hold numbers, which are set flush right.
    numbers: Collection[str] = ()
    #: Lines under the table.
    notes: Sequence[str] = ()
    #: If not 0, a terminal that is too narrow gets several blocks, each with these first columns.
    key_columns: int = 0


@dataclasses.dataclass(frozen=True)
class Note:
    """A line that stands out, such as an agent's failure, with its traceback as the `detail`."""

    heading: str
    detail: str = ""


@dataclasses.dataclass(frozen=True)
class Picture:
    """It shows in HTML alone."""

    png: bytes
    description: str


Part = Table | Note | Picture


class HasTables(Protocol):
    def tables(self) -> Sequence[Part]: ...


_Result = TypeVar("_Result", bound=HasTables)


def shown_as_tables(kind: type[_Result]) -> type[_Result]:
    """Make a result show its `tables()` when it is printed, or ends a notebook's cell.

    It is a decorator because a `NamedTuple` can have no base class.
    """

    def text(result: HasTables) -> str:
        return as_text(result.tables())

    def html(result: HasTables) -> str:
        return as_html(result.tables())

    for name, method in {"__repr__": text, "_repr_html_": html}.items():
        setattr(kind, name, method)
    return kind


def decimals_for(scores: Iterable[float]) -> int:
    """How many decimals tell these scores apart: at least 1, or 2 if all are below 10."""
    distinct = {round(float(score), _MOST_DECIMALS) for score in scores}
    decimals = 1 if any(abs(score) >= 10 for score in distinct) else 2
    while len({round(score, decimals) for score in distinct}) < len(distinct):
        decimals += 1
    return decimals


def margin(interval: tuple[float, float] | None, decimals: int) -> str:
    """Half of an interval's width, as in "±1.5"."""
    return "" if interval is None else f"±{(interval[1] - interval[0]) / 2:.{decimals}f}"


def percent(share: float) -> str:
    """A share as a percentage. Only exactly 0 and 1 are shown as 0% and 100%."""
    text = f"{share:.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(text, text) if 0 < share < 1 else text


def print_tables(parts: Iterable[Part]) -> None:
    _print(parts, _console(styled=True))


def as_text(parts: Iterable[Part]) -> str:
    """What `print_tables` prints, without bold letters."""
    console = _console(styled=False)
    with console.capture() as captured:
        _print(parts, console)
    return "\n".join(line.rstrip() for line in captured.get().splitlines()).strip("\n")


def as_html(parts: Iterable[Part]) -> str:
    """A fragment of a page. It sets no colour, so it takes those of the page or the theme."""
    body = "\n".join(map(_part_html, parts))
    # These classes keep MathJax 2 and 3, which notebooks run, from taking $...$ for a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">\n{body}\n</div>'


def _visible(text: str | Link) -> str:
    """Escape control characters, so that a file's name or a message cannot move the cursor."""
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], str(text))


def _console(styled: bool) -> "Console":
    from rich.console import Console

    # Users' paths and options are text, not Rich markup.
    console = Console(
        markup=False,
        emoji=False,
        highlight=False,
        force_jupyter=False,
        color_system="auto" if styled else None,
    )
    if not console.is_terminal:
        console.width = 200
    return console


def _print(parts: Iterable[Part], console: "Console") -> None:
    import rich.box
    import rich.table

    def clean(text: str | Link) -> str:
        return printable(_visible(text), console.encoding)

    ends_in_words = False
    for part in parts:
        if isinstance(part, Picture):
            continue
        if isinstance(part, Note):
            console.print(clean(f"\n{part.heading}"), style="bold", soft_wrap=True)
            if part.detail:
                console.print(clean(textwrap.indent(part.detail, "  ")), soft_wrap=True)
            ends_in_words = True
            continue
        if ends_in_words:
            console.print()
        ends_in_words = bool(part.notes)
        for block in _column_blocks(part, console.width):
            table = rich.table.Table(
                box=rich.box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True
            )
            for name in (part.columns[column] for column in block):
                if name in part.numbers:
                    table.add_column(clean(name), justify="right", overflow="fold", no_wrap=True)
                else:
                    table.add_column(clean(name), overflow="fold")
            for row in part.rows:
                table.add_row(*(clean(row[column]) for column in block))
            console.print(clean(part.title), style="bold")
            console.print(table)
        for note in part.notes:
            console.print(clean(f" {note}"), soft_wrap=True)


def _column_blocks(table: Table, width: int) -> Iterator[Sequence[int]]:
    """The numbers of the columns, in as many blocks as a terminal of this width needs."""
    columns, keys = range(len(table.columns)), table.key_columns
    if not 0 < keys < len(columns):
        yield columns
        return
    widths = [
        2 + max(len(str(row[column])) for row in (table.columns, *table.rows)) for column in columns
    ]
    fitting = max((width - min(sum(widths[:keys]), width // 2) - 2) // max(widths[keys:]), 1)
    for first in columns[keys::fitting]:
        yield [*columns[:keys], *columns[first : first + fitting]]


def _html(text: str | Link) -> str:
    words = escape(printable(_visible(text), "utf-8"))
    return f'<a href="{escape(text.href)}">{words}</a>' if isinstance(text, Link) else words


def _table_html(table: Table) -> str:
    # The styles are inline, since a notebook that is not trusted drops a style sheet.
    styles = [
        "text-align:right;white-space:pre" if name in table.numbers else "text-align:left"
        for name in table.columns
    ]

    def row_html(tag: str, row: Sequence[str | Link]) -> str:
        cells = zip(styles, map(_html, row), strict=True)
        inside = "".join(f'<{tag} style="{style}">{cell}</{tag}>' for style, cell in cells)
        return f"<tr>{inside}</tr>"

    return "\n".join(
        [
            f"<p><strong>{_html(table.title)}</strong></p>",
            '<div style="overflow-x:auto"><table style="margin-left:0">',
            f"<thead>{row_html('th', table.columns)}</thead><tbody>",
            *(row_html("td", row) for row in table.rows),
            "</tbody></table></div>",
            *(f"<p><small>{_html(note)}</small></p>" for note in table.notes),
        ]
    )


def _part_html(part: Part) -> str:
    if isinstance(part, Table):
        return _table_html(part)
    if isinstance(part, Picture):
        source = f"data:image/png;base64,{base64.b64encode(part.png).decode()}"
        return f'<img src="{source}" alt="{_html(part.description)}" width="640">'
    detail = f"<pre>{_html(part.detail)}</pre>" if part.detail else ""
    return f"<p><strong>{_html(part.heading)}</strong></p>{detail}"
