"""The render modes, for any game. What draws is loaded only when it is needed."""

from __future__ import annotations

import copy
import functools
import logging
from typing import TYPE_CHECKING, Any

import numpy as np

from snake_env.engine.batch import Batch
from snake_env.engine.game import Game
from snake_env.support import checks

if TYPE_CHECKING:
    from pygame import Clock

    from snake_env.rendering.window import Window

METADATA: dict[str, Any] = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 12}


def metadata_for(game: Game) -> dict[str, Any]:
    """A copy for one env, which its user may change."""
    return copy.deepcopy(METADATA) | {"render_fps": game.fps}


@functools.cache
def _tell_of_no_display() -> None:
    logging.getLogger(__name__).warning(
        'There is no display for render_mode="human", so the board is printed as text. '
        'For pictures, use render_mode="rgb_array".'
    )


class Renderer:
    """Shows the boards of a batch in one of Gymnasium's render modes."""

    def __init__(self, batch: Batch, mode: str | None) -> None:
        if mode is not None:
            checks.choice("render_mode", mode, METADATA["render_modes"])
        self._batch, self._mode = batch, mode
        self._window: Window | None = None
        self._text_clock: Clock | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_window": None, "_text_clock": None}

    def frame(self, index: int) -> str | np.ndarray | None:
        """Board `index` as text or pixels; None in the other modes."""
        if self._mode == "ansi":
            return str(self._batch.view(index))
        if self._mode == "rgb_array":
            return self._picture(index)
        return None

    def _picture(self, index: int) -> np.ndarray:
        from snake_env.rendering.picture import picture_of

        return picture_of(self._batch.game.draw(self._batch.view(index)))

    def show(self, fps: float) -> None:
        """In `human` mode, put the first board in the window or, with no display, print it."""
        if self._mode != "human":
            return
        from snake_env.rendering.window import Window, has_display, pygame

        if self._window is None and self._text_clock is None and not has_display():
            _tell_of_no_display()
            self._text_clock = pygame.Clock()
        if self._text_clock is not None:
            print(self._batch.view(0), end="\n\n", flush=True)
            self._text_clock.tick(fps)
            return
        picture = self._picture(0)
        self._window = self._window or Window(self._batch.game.name, picture.shape[1::-1])
        self._window.show(picture, fps)

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None
