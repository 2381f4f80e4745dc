"""An episode as a GIF or an MP4."""

import importlib
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from snake_agents.files import check_output, replacing
from snake_agents.theatre.panel import WIDTH, Panel, draw_panel
from snake_agents.theatre.show import Show
from snake_agents.theatre.thoughts import Bars
from snake_env.core.extras import needs_extra
from snake_env.core.picture import picture_of, surface_of, usual_size
from snake_env.core.scene import Scene

MAX_FRAMES, _MAX_FPS, _LAST_FRAME_MS = 600, 30, 1500
Shot = tuple[Scene, Bars | None]


class Film:
    """Keeps every step's scene. When they grow too many it keeps every other, and so on."""

    def __init__(self, path: Path, fps: int, max_frames: int = MAX_FRAMES) -> None:
        self.path = check_output(path, (".gif", ".mp4"))
        self._is_gif = path.suffix.lower() == ".gif"
        if not self._is_gif:
            with needs_extra("video"):
                self._ffmpeg = importlib.import_module("imageio_ffmpeg")
        self._stride, self._fps, self._max_frames = -(-fps // _MAX_FPS), fps, max_frames
        self.shots: list[Shot] = []

    def note(self, steps: int, is_last: bool, shoot: Callable[[], Shot]) -> None:
        if is_last or steps % self._stride == 0:
            self.shots.append(shoot())
        if len(self.shots) == self._max_frames and not is_last:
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
        # One palette for all frames: nothing flickers, and only what changes is stored.
        samples = self.shots[:: -(len(self.shots) // 4 + 1)]
        mosaic = Image.fromarray(np.vstack(list(self._frames(samples))))
        palette = mosaic.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
        frames = (
            Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
            for frame in self._frames(self.shots)
        )
        durations = [round(1000 / fps, -1)] * (len(self.shots) - 1) + [_LAST_FRAME_MS]
        first = next(frames)
        first.save(
            path, save_all=True, append_images=frames, duration=durations, loop=0, optimize=False
        )

    def _save_mp4(self, path: Path, fps: int) -> None:
        size = next(self._frames(self.shots)).shape[1::-1]
        encoder = self._ffmpeg.write_frames(path, size, fps=fps, macro_block_size=2)
        encoder.send(None)
        for frame in self._frames(self.shots):
            encoder.send(frame)
        encoder.close()


def record(show: Show, path: Path, with_thoughts: bool, max_frames: int = MAX_FRAMES) -> Film:
    """Play one episode, with no display."""
    film = Film(path, show.game.fps, max_frames)
    while True:
        film.note(show.steps, show.is_over, lambda: show.scene(with_thoughts))
        if show.is_over:
            break
        show.step()
    film.save()
    return film
