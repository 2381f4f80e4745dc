"""Text on a picture. It uses no pygame, which other packages replace and shut down."""

import functools
import itertools
import textwrap
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from snake_env.engine.scene import BACKGROUND, Words

_USUAL = str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans-Bold.ttf"))


@functools.cache
def _font(file: str, size: int, is_ascii: bool) -> ImageFont.FreeTypeFont:
    """Other text gets Pillow's best layout, which joins letters and can run right to left."""
    return ImageFont.truetype(
        file, size, layout_engine=ImageFont.Layout.BASIC if is_ascii else None
    )


@functools.lru_cache(maxsize=4096)
def _file_with(letter: str) -> str:
    from snake_env.support.fonts import fonts_for  # it reads the list of all installed fonts

    return next((font.fname for font in fonts_for(letter)), _USUAL)


def _runs(text: str, size: int) -> list[tuple[str, ImageFont.FreeTypeFont]]:
    """The text in pieces, each with a font that has its letters."""
    if text.isascii():
        return [(text, _font(_USUAL, size, True))]
    runs = itertools.groupby(text, _file_with)
    return [("".join(letters), _font(file, size, False)) for file, letters in runs]


def _width(text: str, size: int) -> float:
    return sum(font.getlength(run) for run, font in _runs(text, size))


@functools.lru_cache(maxsize=4096)
def lettering(words: Words, size: int) -> np.ndarray:
    """The pixels of one line of text, on the background's colour."""
    text = " ".join(words.text.splitlines())
    image = Image.new("RGB", (round(_width(text, size)), size * 5 // 4), BACKGROUND)
    x, baseline = 0.0, _font(_USUAL, size, True).getmetrics()[0]
    for run, font in _runs(text, size):
        ImageDraw.Draw(image).text((x, baseline), run, tuple(words.colour), font, anchor="ls")
        x += font.getlength(run)
    return np.asarray(image)


def write(picture: np.ndarray, words: Words, size: int, x: int, y: int) -> int:
    """Write from this top left corner, as far as the picture goes. Return where the line ends."""
    letters = lettering(words, size)
    room = picture[y : y + len(letters), x : x + letters.shape[1]]
    room[:] = letters[: len(room), : room.shape[1]]
    return x + letters.shape[1]


@functools.lru_cache(maxsize=256)
def shortened(text: str, size: int, pixels: int) -> str:
    """As much of the text's end as fits in `pixels`: that is where two files' names differ."""
    cuts = (text, *(f"…{text[-kept:]}" for kept in range(min(len(text), 200), 0, -1)))
    return next((cut for cut in cuts if _width(cut, size) <= pixels), "")


@functools.lru_cache(maxsize=256)
def wrapped(text: str, size: int, pixels: int) -> list[str]:
    """The start of the text, as lines at most `pixels` wide."""
    text, letters = text[:1000], pixels * 3 // size
    while True:
        lines = textwrap.wrap(text, max(letters, 1))
        widest = max((_width(line, size) for line in lines), default=0)
        if widest <= pixels or letters <= 1:
            return lines
        letters = min(letters - 1, int(max(map(len, lines)) * pixels / widest))
