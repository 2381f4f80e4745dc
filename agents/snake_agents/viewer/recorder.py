"""An episode as a GIF or an MP4."""

import importlib
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from snake_agents.base.files import check_output, replacing
from snake_agents.viewer.live_game import LiveGame
from snake_agents.viewer.panel import WIDTH, Panel, draw_panel
from snake_agents.viewer.thoughts import Bars
from snake_env.engine.extras import needs_extra
from snake_env.engine.scene import Scene
from snake_env.rendering.picture import picture_of, surface_of, usual_size

MAX_FRAMES, _MAX_FPS, _LAST_FRAME_MS = 600, 30, 1500
Shot = tuple[Scene, Bars | None]


class Recorder:
    """Keeps every step's scene. When they grow too many it keeps every other, and so on."""

    def __init__(self, path: Path, fps: int) -> None:
        self.path = check_output(path, (".gif", ".mp4"))
        self._is_gif = path.suffix.lower() == ".gif"
        if not self._is_gif:
            with needs_extra("video"):
                self._ffmpeg = importlib.import_module("imageio_ffmpeg")
        self._stride, self._fps = -(-fps // _MAX_FPS), fps
        self.shots: list[Shot] = []

    def note(self, steps: int, is_last: bool, shoot: Callable[[], Shot]) -> None:
        if is_last or steps % self._stride == 0:
            self.shots.append(shoot())
        if len(self.shots) == MAX_FRAMES and not is_last:
            self.shots, self._stride = self.shots[::2], 2 * self._stride

    def _frames(self, shots: list[Shot]) -> Iterator[np.ndarray]:
        width, height = (side + side % 2 for side in usual_size(shots[0][0]))  # as H.264 needs
        has_bars = any(bars for _, bars in self.shots)
        for scene, bars in shots:
            frame = picture_of(scene, (width, height))
            if has_bars:
                frame = np.pad(frame, ((0, 0), (0, WIDTH), (0, 0)))
                draw_panel(surface_of(frame), Panel(thoughts=bars))
            yield frame

    def save(self) -> None:
        fps = min(self._fps, _MAX_FPS) if self._stride == 1 else _MAX_FPS
        with replacing(self.path) as draft:
            (self._save_gif if self._is_gif else self._save_mp4)(draft, fps)

    def _save_gif(self, path: Path, fps: int) -> None:
        samples = self._frames(self.shots[:: -(len(self.shots) // 4 + 1)])
        durations = [round(1000 / fps, -1)] * (len(self.shots) - 1) + [_LAST_FRAME_MS]
        save_gif(path, self._frames(self.shots), list(samples), durations)

    def _save_mp4(self, path: Path, fps: int) -> None:
        size = next(self._frames(self.shots)).shape[1::-1]
        encoder = self._ffmpeg.write_frames(path, size, fps=fps, macro_block_size=2)
        encoder.send(None)
        for frame in self._frames(self.shots):
            encoder.send(frame)
        encoder.close()


def save_gif(
    path: Path, frames: Iterable[np.ndarray], samples: list[np.ndarray], durations: list[float]
) -> None:
    """All frames share the samples' palette: nothing flickers, and only what changes is stored."""
    palette = Image.fromarray(np.vstack(samples)).quantize(
        255, Image.Quantize.MAXCOVERAGE, kmeans=1
    )
    images = (
        Image.fromarray(it).quantize(palette=palette, dither=Image.Dither.NONE) for it in frames
    )
    next(images).save(
        path, save_all=True, append_images=images, duration=durations, loop=0, optimize=True
    )


def record(
    agent: Any,
    env_id: str,
    path: str | os.PathLike,
    seed: int = 0,
    *,
    thoughts: bool = False,
    **options: Any,
) -> Path:
    """Save one episode as a .gif or an .mp4, with no display."""
    show = LiveGame(agent, env_id, seed, options)
    film = Recorder(Path(path), show.game.fps)
    while True:
        film.note(show.steps, show.is_over, lambda: show.scene(thoughts))
        if show.is_over:
            break
        show.step()
    film.save()
    return film.path
