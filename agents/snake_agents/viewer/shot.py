"""One step as the window and the recorder show it: the scene, over a caption."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snake_agents.core.thoughts import Bars
from snake_agents.viewer.marks import ALARM
from snake_env.engine.scene import BACKGROUND, PLAYERS, Scene, Words
from snake_env.rendering.lettering import shortened, wrapped, write
from snake_env.rendering.picture import MARGIN, picture_of, usual_size

LETTERS, LINE, DIM = 14, 20, (150, 160, 178)
_EVENT_LINES = 2


class Shot(NamedTuple):
    scene: Scene
    #: By seat.
    names: Sequence[str]
    #: The episode and the step.
    when: str
    #: The latest death or failure.
    event: str
    #: The selected agent's thoughts that are not on the board.
    bars: Sequence[Bars] = ()
    notes: Sequence[Words] = ()

    @property
    def _named(self) -> Sequence[str]:
        return self.names[: len(PLAYERS)]  # further seats have no colour of their own

    @property
    def _caption_height(self) -> int:
        return LINE * (-(-len(self._named) // 2) + 1 + _EVENT_LINES)

    def usual_size(self) -> tuple[int, int]:
        width, height = usual_size(self.scene)
        return width, height + self._caption_height

    def picture(self, size: tuple[int, int] | None = None) -> np.ndarray:
        width, height = size or self.usual_size()
        top, room = max(height - self._caption_height, 1), width - 2 * MARGIN
        picture = np.empty((height, width, 3), np.uint8)
        picture[:top], picture[top:] = picture_of(self.scene, (width, top)), BACKGROUND
        column, y = room // min(len(self._named), 2), max(top - MARGIN // 2, 0)
        for seat, name in enumerate(self._named):
            words = Words(shortened(name, LETTERS, column - 8), tuple(PLAYERS[seat].tolist()))
            write(picture, words, LETTERS, MARGIN + column * (seat % 2), y + LINE * (seat // 2))
        y += LINE * -(-len(self._named) // 2)
        write(picture, Words(self.when, DIM), LETTERS, MARGIN, y)
        for row, line in enumerate(wrapped(self.event, LETTERS, room)[:_EVENT_LINES], 1):
            write(picture, Words(line, ALARM), LETTERS, MARGIN, y + LINE * row)
        return picture
