"""The panel beside the picture: the timeline, an agent's bars and notes, and the keys."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snake_agents.core.thoughts import Bars
from snake_agents.viewer.shot import DIM, LINE
from snake_env.engine.scene import BACKGROUND, FOOD, PLAYERS, TEXT, Words
from snake_env.rendering.lettering import lettering, shortened, wrapped, write
from snake_env.rendering.picture import MARGIN

WIDTH = 280
_LETTERS, _LABEL, _BAR_WIDTH, _BAR_HEIGHT, _ROOM = 13, 84, 120, 13, WIDTH - MARGIN
_PACKED_LINE, _AFTER_KEY, _AFTER_MEANING = 17, 5, 12
TRACK = (43, 52, 69)


class Track(NamedTuple):
    """Where a bar lies in the panel."""

    x: int
    y: int
    width: int

    def is_near(self, x: int, y: int) -> bool:
        return -6 <= x - self.x <= self.width + 6 and -3 <= y - self.y <= _BAR_HEIGHT + 3

    def share_at(self, x: int) -> float:
        return min(max((x - self.x) / self.width, 0), 1)


class BarRow(NamedTuple):
    name: str
    figure: str
    #: Where zero and the value lie, as shares of the track.
    zero: float
    end: float


def rows_of(bars: Bars, is_centred: bool = False) -> list[BarRow]:
    """The bars on one scale. Its middle is zero if any value is negative, or if `is_centred`."""
    finite = [value for value in bars.values.values() if math.isfinite(value)]
    high = max([1, *map(abs, finite)])
    low = -1 if is_centred or min(finite, default=0) < 0 else 0
    rows = []
    for name, value in bars.values.items():
        figure = f"{value:.2f}" if abs(value) < 100 else f"{value:.3g}"
        end = 0 if math.isnan(value) else min(max(value / high, low), 1)
        rows.append(BarRow(name, figure, -low / (1 - low), (end - low) / (1 - low)))
    return rows


class Panel:
    """The panel's pixels. Each call draws below the last, and what does not fit is left out."""

    def __init__(self, height: int) -> None:
        self.pixels = np.empty((height, WIDTH, 3), np.uint8)
        self.pixels[:], self._y = BACKGROUND, MARGIN

    def _write(self, text: str, x: int, room: int, colour: tuple[int, ...]) -> None:
        write(self.pixels, Words(shortened(text, _LETTERS, room), colour), _LETTERS, x, self._y)

    def _bar(self, track: Track, ends: Sequence[float], is_chosen: bool = False) -> Track:
        row = self.pixels[track.y : track.y + _BAR_HEIGHT, track.x : track.x + track.width]
        start, stop = sorted(round((track.width - 2) * share) for share in ends)
        row[:], row[:, start : stop + 2] = TRACK, FOOD if is_chosen else PLAYERS[0]
        self._y += LINE
        return track

    def note(self, words: Words) -> None:
        for line in wrapped(words.text, _LETTERS, _ROOM):
            self._write(line, 0, _ROOM, words.colour)
            self._y += LINE

    def timeline(self, share: float) -> Track:
        return self._bar(Track(0, self._y + 2, _ROOM), (0, share))

    def bars(self, bars: Bars, chosen: int | None = None) -> list[Track]:
        """Draw the bars and return where they lie. With one `chosen`, they are sliders, -1 to 1."""
        self._y += LINE // 2
        self.note(Words(bars.title))
        tracks = []
        for place, (name, figure, *ends) in enumerate(rows_of(bars, chosen is not None)):
            self._write(name, 0, _LABEL - 4, FOOD if place == chosen else DIM)
            self._write(figure, _LABEL + _BAR_WIDTH + 6, WIDTH, DIM)
            tracks.append(self._bar(Track(_LABEL, self._y + 2, _BAR_WIDTH), ends, place == chosen))
        return tracks

    def thoughts(self, bars: Sequence[Bars], notes: Sequence[Words]) -> None:
        for each in bars:
            self.bars(each)
        self._y += LINE // 2
        for words in notes[: len(self.pixels) // LINE]:
            self.note(words)

    def keys(self, keys: Sequence[tuple[str, str]]) -> None:
        """List the keys and their meanings at the foot: one a line, or closer if room is short."""
        self._y += LINE // 2
        top = len(self.pixels) - MARGIN // 2 - LINE * len(keys)
        if top < self._y:
            self._packed_keys(keys)
            return
        self._y = top
        for key, meaning in keys:
            self._write(key, 0, _LABEL + 8, TEXT)
            self._write(meaning, _LABEL + 12, _ROOM - _LABEL, DIM)
            self._y += LINE

    def _packed_keys(self, keys: Sequence[tuple[str, str]]) -> None:
        """Put as many keys on each line as fit."""
        x = 0
        for key, meaning in keys:
            first, second = Words(key, TEXT), Words(meaning, DIM)
            width = sum(lettering(words, _LETTERS).shape[1] for words in (first, second))
            if x and x + width + _AFTER_KEY > WIDTH:
                x, self._y = 0, self._y + _PACKED_LINE
            x = write(self.pixels, first, _LETTERS, x, self._y) + _AFTER_KEY
            x = write(self.pixels, second, _LETTERS, x, self._y) + _AFTER_MEANING
