"""A packed episode, and the HTML that plays it."""

import functools
import html
import json
import os
import zlib
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from snake_agents.support.files import check_output, replacing
from snake_agents.viewer.marks import ALARM
from snake_agents.viewer.panel import TRACK
from snake_agents.viewer.playback import SPEEDS
from snake_agents.viewer.shot import DIM
from snake_env.engine.scene import BACKGROUND, CHEQUER, FIELD, PLAYERS, TEXT

_COLOURS = {
    "background": BACKGROUND,
    "field": FIELD,
    "chequer": CHEQUER,
    "text": TEXT,
    "dim": DIM,
    "alarm": ALARM,
    "track": TRACK,
    "accent": PLAYERS[0],
}
_WITHOUT_SCRIPTS = "This replay needs JavaScript. In a notebook, trust it or run the cell again."
_PAGE = """<!doctype html>
<html lang="en" style="background: {background}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<body style="margin: 0; color: {text}">
{element}
{script}
</body>
</html>
"""


class Chunk(NamedTuple):
    """Some steps in a row, as `packing.pack` returns them."""

    first: int
    steps: int
    board: str
    #: By seat; empty if there was no room for them.
    thoughts: dict[int, str]


class Clip:
    """A replay that any browser can play. A notebook shows it, and `save` writes a file."""

    def __init__(self, title: str, settings: Mapping[str, object], chunks: Sequence[Chunk]) -> None:
        self._title, self._settings, self._chunks = title, settings, chunks
        self._is_in_this_cell = False

    def __repr__(self) -> str:
        return f"<replay of {self._title}>"

    def element(self, fills_page: bool = False) -> str:
        """HTML for the player. The page also needs `player_script()`, once for all its players."""
        data = {**self._settings, "chunks": [chunk._asdict() for chunk in self._chunks]}
        # JSON is full of double quotes, which cost nothing inside single ones.
        text = html.escape(json.dumps(data, separators=(",", ":")), False).replace("'", "&#39;")
        attributes = f"class='snake-replay' data-clip='{text}'" + " data-fills-page" * fills_page
        return f"<{_tag()} {attributes}>{_WITHOUT_SCRIPTS}</{_tag()}>"

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write one .html file that needs no other, and return its path."""
        path = check_output(Path(path), (".html",))
        page = _PAGE.format(
            background=css_colour(BACKGROUND),
            text=css_colour(TEXT),
            title=html.escape(self._title[:200]),
            element=self.element(fills_page=True),
            script=player_script(),
        )
        with replacing(path, follow_link=True) as draft:
            draft.write_text(page, "utf-8", errors="replace")
        return path

    def show_once(self) -> None:
        """Show it in the notebook's running cell, and not again if it also ends that cell."""
        from IPython import get_ipython

        def on_cell_end(result: object) -> None:
            self._is_in_this_cell = False
            events.unregister("post_run_cell", on_cell_end)

        self._ipython_display_()
        self._is_in_this_cell, events = True, get_ipython().events
        events.register("post_run_cell", on_cell_end)

    def _ipython_display_(self) -> None:
        from IPython.display import display

        if not self._is_in_this_cell:
            # Each output has the script: any other cell may be cleared, or lie in another frame.
            forms = {"text/html": self.element() + player_script(), "text/plain": repr(self)}
            display(forms, raw=True)


def css_colour(colour: Iterable[float]) -> str:
    return "#" + bytes(map(int, colour)).hex()


def player_script() -> str:
    """The `<script>` that brings every `Clip.element()` on a page to life."""
    return f'<script>\n(() => {{\n"use strict";\n{_code()}\ndefine("{_tag()}");\n}})();\n</script>'


@functools.cache
def _tag() -> str:
    """Named after the code, since one notebook can hold the outputs of several releases."""
    return f"snake-replay-{zlib.crc32(_code().encode()):08x}"


@functools.cache
def _code() -> str:
    def read(name: str) -> str:
        return files(__package__).joinpath(name).read_text("utf-8")

    colours = {name: css_colour(colour) for name, colour in _COLOURS.items()}
    variables = "".join(f"--{name}: {colour};" for name, colour in colours.items())
    markup = f"<style>:host {{{variables}}}\n{read('player.css')}</style>{read('player.html')}"
    constants = {"COLOURS": colours, "SPEEDS": SPEEDS, "MARKUP": markup}
    lines = [f"const {name} = {json.dumps(value)};" for name, value in constants.items()]
    return "\n".join([*lines, *map(read, ("unpack.js", "paint.js", "panel.js", "player.js"))])
