"""An episode as a GIF or an MP4."""

import importlib
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from snake_agents.support.files import replacing
from snake_agents.viewer.gif import save_gif
from snake_agents.viewer.history import bytes_of
from snake_agents.viewer.live_game import LiveGame
from snake_agents.viewer.panel import Panel
from snake_agents.viewer.shot import Shot
from snake_env.support.extras import needs_extra

MAX_FRAMES, _MAX_FPS, _LAST_FRAME_MS = 600, 30, 1500
#: What an agent thinks on a large board can take megabytes for each frame.
MAX_BYTES = 2**28


class _Kept(NamedTuple):
    step: int
    shot: Shot
    size: int


class VideoRecorder:
    """Keeps every step's shot. When they grow too many or too large it keeps every other."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_gif = path.suffix.lower() == ".gif"
        if not self._is_gif:
            with needs_extra("video"):
                self._ffmpeg = importlib.import_module("imageio_ffmpeg").get_ffmpeg_exe()
        self._stride, self._fps = 1, _MAX_FPS
        self._shots: list[_Kept] = []

    def _wants(self, step: int) -> bool:
        return not self._shots or (step - self._shots[0].step) % self._stride == 0

    def note(self, show: LiveGame) -> None:
        """Keep the shot of the shown step. After a player goes back, it replaces later ones."""
        if not self._shots:
            self._stride, self._fps = -(-show.game.fps // _MAX_FPS), show.game.fps
        while self._shots and self._shots[-1].step >= show.steps:
            self._shots.pop()
        if not (show.is_over or self._wants(show.steps)):
            return
        shot = show.shot()
        self._shots.append(_Kept(show.steps, shot, bytes_of(shot.scene)))
        is_too_large = sum(kept.size for kept in self._shots) > MAX_BYTES
        if (len(self._shots) == MAX_FRAMES or is_too_large) and not show.is_over:
            self._shots, self._stride = self._shots[::2], 2 * self._stride

    def film(self, show: LiveGame, last: int | None = None) -> None:
        """Play the episode, and save it: all of it, or only so many of its last moves."""
        if last is not None:
            show.keeps_thoughts = show.with_thoughts
            while not show.is_over:
                show.step()
            show.history.seek(show.steps - last)
        self.note(show)
        while not show.is_over:
            show.step()
            self.note(show)
        self.save()

    def _frames(self, every: int = 1) -> Iterator[np.ndarray]:
        shots = [kept.shot for kept in self._shots]
        width, height = (side + side % 2 for side in shots[0].usual_size())  # as H.264 needs
        has_panel = any(shot.bars or shot.notes for shot in shots)
        for shot in shots[::-every][::-1]:
            frame = shot.picture((width, height))
            if has_panel:
                panel = Panel(height)
                panel.thoughts(shot.bars, shot.notes)
                frame = np.hstack([frame, panel.pixels])
            yield frame

    def save(self) -> None:
        fps = min(self._fps, _MAX_FPS) if self._stride == 1 else _MAX_FPS
        with replacing(self.path, follow_link=True) as draft:
            (self._save_gif if self._is_gif else self._save_mp4)(draft, fps)

    def _save_gif(self, path: Path, fps: int) -> None:
        samples = list(self._frames(len(self._shots) // 4 + 1))
        durations = [round(1000 / fps, -1)] * (len(self._shots) - 1) + [_LAST_FRAME_MS]
        save_gif(path, self._frames(), samples, durations)

    def _save_mp4(self, path: Path, fps: int) -> None:
        """Runs ffmpeg itself, since imageio's writer does not tell when it fails."""
        height, width = next(self._frames()).shape[:2]
        source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {fps} -i -"
        codec = "-vcodec libx264 -pix_fmt yuv420p -crf 25 -preset veryfast"
        # Without "file:", ffmpeg takes the start of a name such as 12:30.mp4 for a protocol.
        command = [self._ffmpeg, *f"-v error {source} {codec} -y".split(), f"file:{path}"]
        with tempfile.TemporaryFile() as log:
            encoder = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log)
            with suppress(BrokenPipeError), encoder:  # if it stops early, its log says why
                assert encoder.stdin
                encoder.stdin.writelines(frame.tobytes() for frame in self._frames())
            status = encoder.wait()
            log.seek(0)
            errors = log.read().decode(errors="replace").splitlines()
        if status or errors:  # some releases log a failed write and still return 0
            cause = errors[0] if errors else f"ffmpeg ended with status {status}"
            raise OSError(f"{self.path} could not be written: {cause}")
