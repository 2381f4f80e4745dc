"""The pace at which a game is shown: paused, running, hurrying to its end or going back."""

import time
from typing import Protocol

from snake_agents.viewer.live_game import LiveGame

FRAMES_A_SECOND, _PAUSE_AT_THE_END = 60, 2.0
SPEEDS = (0.1, 0.25, 0.5, 0.7, 1, 1.5, 2, 4, 8, 16, 64, 256)


class Recorder(Protocol):
    """Follows a game in the window, and then saves it."""

    def note(self, show: LiveGame) -> None: ...

    def save(self) -> None: ...


class Playback:
    def __init__(
        self, show: LiveGame, recorder: Recorder | None = None, goes_on: bool = True
    ) -> None:
        """`goes_on` starts the next episode after one that was watched to its end."""
        self.show, self._recorder, self._goes_on = show, recorder, goes_on
        show.keeps_thoughts = True
        # A player gets time to find the keys, and in a slow game a pace that a person can keep.
        self.is_paused = self._awaits_player = show.by_hand
        self.speed = SPEEDS.index(0.7 if show.by_hand and show.game.fps < 20 else 1)
        self._steps_due = self._over_for = 0.0
        #: While it hurries to the end: how many moves before that it will show.
        self._last_moves: int | None = None

    def show_the_end(self, moves: int | None = None) -> None:
        """Play on at full speed, then pause this many moves before the end."""
        self.show.by_hand, self.is_paused = False, True
        self._last_moves = self.show.game.fps if moves is None else moves

    def _hurry(self, moves: int) -> None:
        show, deadline = self.show, time.perf_counter() + 0.1
        while not show.is_over and time.perf_counter() < deadline:
            self._step()
        if show.is_over:
            show.history.seek(show.steps - moves)
            self._last_moves, self._goes_on = None, False

    def _advance(self, seconds: float) -> None:
        show, deadline = self.show, time.perf_counter() + 1 / FRAMES_A_SECOND
        self._steps_due += seconds * show.game.fps * SPEEDS[self.speed]
        while self._steps_due >= 1 and time.perf_counter() < deadline:
            self._steps_due -= 1
            self._step()
        self._steps_due %= 1  # what a slow agent could not play is not made up
        self._over_for = self._over_for + seconds if show.is_over else 0
        if self._over_for > _PAUSE_AT_THE_END and self._goes_on and not show.by_hand:
            self._start_episode(show.episode + 1)

    def _step(self) -> None:
        if not self.show.is_over:
            self.show.step()
            self._record_frame()

    def _scrub(self, steps: int) -> None:
        """Pause, and move by so many steps. After going back, a player's first key resumes."""
        self._pause(awaits_player=steps < 0)
        if steps < 0:
            self.show.history.move(steps)
        for _ in range(steps):
            self._step()

    def _seek(self, share: float) -> None:
        self._pause(awaits_player=True)
        self.show.history.seek(round(share * self.show.history.latest.step))

    def _pause(self, awaits_player: bool) -> None:
        self.is_paused, self._awaits_player, self._last_moves = True, awaits_player, None
        if awaits_player:
            self.show.forget_keys()

    def _record_frame(self) -> None:
        if self._recorder is not None:
            self._recorder.note(self.show)
            if self.show.is_over:
                self._save_recording()

    def _save_recording(self) -> None:
        recorder, self._recorder = self._recorder, None
        if recorder is not None:
            recorder.save()

    def _start_episode(self, episode: int) -> None:
        self._save_recording()
        self.show.reset(episode)
        self._last_moves = None
        if self.show.by_hand:
            self._pause(awaits_player=True)

    def _change_speed(self, notches: int) -> None:
        self.speed = min(max(self.speed + notches, 0), len(SPEEDS) - 1)

    def _pace(self) -> str:
        if self._last_moves is not None:
            return "playing on to the end"
        if self.show.is_over:
            return "game over"
        if self._awaits_player and self.show.by_hand:
            return "your first key starts"
        return f"speed {SPEEDS[self.speed]:g}x" + (", paused" if self.is_paused else "")
