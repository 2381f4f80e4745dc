"""Text on a picture. It uses no pygame, which other packages replace and shut down."""

import functools
import textwrap
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from snake_env.engine.scene import BACKGROUND, Words


@functools.cache
def font(size: int) -> ImageFont.FreeTypeFont:
    path = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans-Bold.ttf")
    return ImageFont.truetype(str(path), size, layout_engine=ImageFont.Layout.BASIC)


@functools.lru_cache(maxsize=4096)
def lettering(words: Words, size: int) -> np.ndarray:
    """The pixels of one line of text, on the background's colour."""
    text = " ".join(words.text.splitlines())
    image = Image.new("RGB", (round(font(size).getlength(text)), size * 5 // 4), BACKGROUND)
    ImageDraw.Draw(image).text((0, 0), text, tuple(words.colour), font(size))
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
    return next((cut for cut in cuts if font(size).getlength(cut) <= pixels), "")


@functools.lru_cache(maxsize=256)
def wrapped(text: str, size: int, pixels: int) -> list[str]:
    """The start of the text, as lines at most `pixels` wide."""
    text, letters = text[:1000], pixels * 3 // size
    while True:
        lines = textwrap.wrap(text, max(letters, 1))
        widest = max(map(font(size).getlength, lines), default=0)
        if widest <= pixels or letters <= 1:
            return lines
        letters = min(letters - 1, int(max(map(len, lines)) * pixels / widest))
