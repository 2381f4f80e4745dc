"""Fonts for names in any script."""

import contextlib
import functools
import operator

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

USUAL = "DejaVu Sans"


def fonts_for(text: str) -> list[font_manager.FontEntry]:
    """Installed fonts with the letters of `text` that the usual font lacks, if there are any."""
    missing, found = (
        _lacking(font_manager.findfont(USUAL), frozenset(filter(str.isprintable, text))),
        [],
    )
    for font in sorted(font_manager.fontManager.ttflist, key=operator.attrgetter("name", "fname")):
        if not missing:
            break
        # That one has a box for every letter.
        is_plain = font.style == "normal" and "lastresort" not in font.name.replace(" ", "").lower()
        if is_plain and (left := _lacking(font.fname, missing)) != missing:
            missing = left
            found.append(font)
    return found


@functools.lru_cache(maxsize=4096)
def _lacking(file: str, letters: frozenset[str]) -> frozenset[str]:
    with contextlib.suppress(OSError, RuntimeError):  # it was removed, or is damaged
        font = FT2Font(file)
        return frozenset(letter for letter in letters if not font.get_char_index(ord(letter)))
    return letters
