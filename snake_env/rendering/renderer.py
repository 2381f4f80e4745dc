"""The render modes, for any game. What draws is loaded only when it is needed."""

from __future__ import annotations

import copy
import functools
import io
import logging
import time
from typing import TYPE_CHECKING, Any

import numpy as np

from snake_env.engine.batch import Batch
from snake_env.engine.game import Game
from snake_env.engine.scene import Scene
from snake_env.support import checks
from snake_env.support.notebook import LiveOutput, in_notebook

if TYPE_CHECKING:
    from pygame import Clock

    from snake_env.rendering.window import Window

METADATA: dict[str, Any] = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 12}
#: The least seconds between two frames in a notebook. A faster game skips frames.
_CELL_PAUSE = 0.03


def metadata_for(game: Game) -> dict[str, Any]:
    """A copy for one env, which its user may change."""
    return copy.deepcopy(METADATA) | {"render_fps": game.fps}


@functools.cache
def _tell_of_no_display() -> None:
    logging.getLogger(__name__).warning(
        'There is no display for render_mode="human", so the board is printed as text. '
        'For pictures, use render_mode="rgb_array".'
    )


def png_of(scene: Scene) -> bytes:
    from PIL import Image

    from snake_env.rendering.picture import picture_of

    Image.fromarray(picture_of(scene)).save(png := io.BytesIO(), "png")
    return png.getvalue()


class _CellScreen:
    """One picture in a notebook's cell, in place of a window."""

    def __init__(self) -> None:
        self._output, self._next_at = LiveOutput(_CELL_PAUSE), 0.0

    def show(self, scene: Scene, fps: float) -> None:
        time.sleep(max(self._next_at - time.monotonic(), 0))
        self._next_at = time.monotonic() + (1 / fps if fps else 0)
        self._output.show(lambda: {"image/png": png_of(scene), "text/plain": "The board"})


class Renderer:
    """Shows the boards of a batch in one of Gymnasium's render modes."""

    def __init__(self, batch: Batch, mode: str | None) -> None:
        if mode is not None:
            checks.choice("render_mode", mode, METADATA["render_modes"])
        self._batch, self._mode = batch, mode
        self._window: Window | None = None
        self._text_clock: Clock | None = None
        self._cell: _CellScreen | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_window": None, "_text_clock": None, "_cell": None}

    def frame(self, index: int) -> str | np.ndarray | None:
        """Board `index` as text or pixels; None in the other modes."""
        if self._mode == "ansi":
            return str(self._batch.view(index))
        if self._mode == "rgb_array":
            return self._picture(index)
        return None

    def _picture(self, index: int) -> np.ndarray:
        from snake_env.rendering.picture import picture_of

        return picture_of(self._scene(index))

    def _scene(self, index: int) -> Scene:
        return self._batch.game.draw(self._batch.view(index))

    def show(self, fps: float) -> None:
        """In `human` mode, show the first board in a notebook's cell, a window, or else as text."""
        if self._mode != "human":
            return
        if in_notebook():
            self._cell = self._cell or _CellScreen()
            self._cell.show(self._scene(0), fps)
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
