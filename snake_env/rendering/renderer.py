"""The render modes, for any game. What draws is loaded only when it is needed."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

import numpy as np

from snake_env.engine import checks
from snake_env.engine.batch import Batch
from snake_env.engine.game import Game

if TYPE_CHECKING:
    from snake_env.rendering.window import Window

METADATA: dict[str, Any] = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 12}


def metadata_for(game: Game) -> dict[str, Any]:
    """A copy for one env, which its user may change."""
    return copy.deepcopy(METADATA) | {"render_fps": game.fps}


class Renderer:
    def __init__(self, batch: Batch, mode: str | None) -> None:
        if mode is not None:
            checks.choice("render_mode", mode, METADATA["render_modes"])
        self._batch, self._mode = batch, mode
        self._window: Window | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_window": None}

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
        """In `human` mode, put the first board in the window."""
        if self._mode == "human":
            from snake_env.rendering.window import Window

            picture = self._picture(0)
            self._window = self._window or Window(self._batch.game.name, picture.shape[1::-1])
            self._window.show(picture, fps)

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None
