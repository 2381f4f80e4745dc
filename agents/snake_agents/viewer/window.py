"""The window: its events, its pace and what it shows."""

import os
import time

from snake_agents.viewer.keyboard import ARROWS
from snake_agents.viewer.live_game import LiveGame
from snake_agents.viewer.panel import WIDTH, Panel, draw_panel
from snake_agents.viewer.recorder import Recorder
from snake_agents.viewer.thoughts import Bars, chooser_of
from snake_env.engine.chase import WEIGHTS
from snake_env.rendering.picture import picture_of, surface_of, usual_size
from snake_env.rendering.window import pygame

_FRAMES_A_SECOND, _PAUSE_AT_THE_END = 60, 2.0
_SPEEDS = (0.1, 0.25, 0.5, 0.7, 1, 1.5, 2, 4, 8, 16, 64, 256)
_WEIGHT_STEP, _LEAST_SIZE = 0.05, (WIDTH + 200, 240)
_MOVES = {pygame.K_s: "split"} | {getattr(pygame, f"K_{name.upper()}"): name for name in ARROWS}
_FASTER = {pygame.K_PLUS: 1, pygame.K_EQUALS: 1, pygame.K_KP_PLUS: 1}
_FASTER |= {pygame.K_MINUS: -1, pygame.K_KP_MINUS: -1}


def require_display() -> None:
    """Without one, SDL falls back on a driver that shows nothing."""
    try:
        pygame.display.init()
        shows = "SDL_VIDEODRIVER" in os.environ or pygame.display.get_driver() not in (
            "dummy",
            "offscreen",
        )
    except pygame.error:
        shows = False
    if not shows:
        raise OSError(
            "there is no display to open a window on; to make a video instead, "
            "run: snake watch GAME --record out.gif"
        )


class Viewer:
    def __init__(self, show: LiveGame, with_thoughts: bool, film: Recorder | None = None) -> None:
        self.show, self.with_thoughts, self._film = show, with_thoughts, film
        # A player gets time to find the keys, and on a grid a pace that a person can keep.
        self.is_paused = self._awaits_player = show.by_hand
        self.speed = _SPEEDS.index(0.7 if show.by_hand and show.game.fps < 20 else 1)
        self.chosen_weight, self.is_open = 0, True
        self._steps_due = self._over_for = 0.0
        self._tracks: list[pygame.Rect] = []
        self._dragged: int | None = None
        width, height = usual_size(show.scene(False)[0])
        size = (width + WIDTH, max(height, 480))
        self.window = pygame.Window(f"snake {show.game.name}", size, resizable=True)
        self.window.minimum_size = _LEAST_SIZE
        self._shoot()

    def run(self) -> None:
        clock = pygame.Clock()
        try:
            while self.is_open:
                self.frame(min(clock.tick(_FRAMES_A_SECOND) / 1000, 0.1))
        finally:
            self.window.destroy()
            self._end_film()

    def frame(self, seconds: float) -> None:
        for event in pygame.event.get():
            self._handle(event)
        if not self.is_paused:
            self._advance(seconds)
        self._draw()

    def _advance(self, seconds: float) -> None:
        show, deadline = self.show, time.perf_counter() + 1 / _FRAMES_A_SECOND
        self._steps_due += seconds * show.game.fps * _SPEEDS[self.speed]
        while self._steps_due >= 1 and time.perf_counter() < deadline:
            self._steps_due -= 1
            self._step()
        self._steps_due %= 1  # what a slow agent could not play is not made up
        self._over_for = self._over_for + seconds if show.is_over else 0
        if self._over_for > _PAUSE_AT_THE_END and not show.by_hand:
            self._restart()

    def _step(self) -> None:
        if not self.show.is_over:
            self.show.step()
            self._shoot()

    def _shoot(self) -> None:
        if self._film is not None:
            self._film.note(
                self.show.steps, self.show.is_over, lambda: self.show.scene(self.with_thoughts)
            )
            if self.show.is_over:
                self._end_film()

    def _end_film(self) -> None:
        film, self._film = self._film, None
        if film is not None:
            film.save()

    def _restart(self) -> None:
        self._end_film()
        self.show.restart(self.show.episode + 1)
        if self.show.by_hand:
            self.is_paused = self._awaits_player = True

    def _handle(self, event: pygame.Event) -> None:
        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            self.is_open = False
        elif event.type == pygame.KEYDOWN and event.key in _MOVES:
            self._press_move(_MOVES[event.key])
        elif event.type == pygame.KEYDOWN:
            self._press(event.key)
        elif event.type == pygame.KEYUP and event.key in _MOVES:
            self.show.keyboard.release(_MOVES[event.key])
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            hits = (
                at
                for at, it in enumerate(self._tracks)
                if it.inflate(12, 8).collidepoint(event.pos)
            )
            self._dragged = next(hits, None)
        elif event.type == pygame.MOUSEBUTTONUP:
            self._dragged = None
        if self._dragged is not None and self._tracks and hasattr(event, "pos"):
            self.chosen_weight, track = self._dragged, self._tracks[self._dragged]
            self._set_weight(2 * (event.pos[0] - track.x) / track.w - 1)

    def _press_move(self, name: str) -> None:
        if self.show.by_hand:
            self.show.keyboard.press(name)
            self.is_paused &= not self._awaits_player
            self._awaits_player = False
        elif name in ("up", "down"):
            self.chosen_weight = (self.chosen_weight + (1 if name == "down" else -1)) % len(WEIGHTS)
        elif name in ARROWS and (weights := self._weights()):
            change = _WEIGHT_STEP if name == "right" else -_WEIGHT_STEP
            self._set_weight(weights.values[WEIGHTS[self.chosen_weight]] + change)

    def _press(self, key: int) -> None:
        show = self.show
        match key:
            case pygame.K_ESCAPE | pygame.K_q:
                self.is_open = False
            case pygame.K_SPACE:
                self.is_paused, self._awaits_player = not self.is_paused, False
            case pygame.K_n:
                self.is_paused, self._awaits_player = True, False
                self._step()
            case pygame.K_r:
                self._restart()
            case pygame.K_t:
                self.with_thoughts = not self.with_thoughts
            case pygame.K_h:
                show.by_hand = not show.by_hand
                show.keyboard.clear()
            case pygame.K_TAB if show.game.seats > 1:
                show.select(show.selected + 1)
            case _:
                self.speed = min(max(self.speed + _FASTER.get(key, 0), 0), len(_SPEEDS) - 1)

    def _weights(self) -> Bars | None:
        notes = chooser_of(self.show.place.runner.agent)
        if notes is None or self.show.by_hand:
            return None
        return Bars("The chooser's weights", {name: float(notes[name]) for name in WEIGHTS})

    def _set_weight(self, value: float) -> None:
        if self._weights():
            notes = chooser_of(self.show.place.runner.agent)
            notes[WEIGHTS[self.chosen_weight]] = min(max(round(value, 2), -1), 1)

    def _draw(self) -> None:
        screen, (scene, thoughts) = self.window.get_surface(), self.show.scene(self.with_thoughts)
        screen.blit(surface_of(picture_of(scene, (max(screen.width - WIDTH, 1), screen.height))))
        panel = Panel(self._heading(), thoughts, self._weights(), self.chosen_weight, self._keys())
        self._tracks = draw_panel(screen, panel)
        self.window.flip()

    def _heading(self) -> list[str]:
        show = self.show
        player = "keyboard" if show.by_hand else str(show.agents[show.selected])[-26:]
        pace = f"speed {_SPEEDS[self.speed]:g}x" + (", paused" if self.is_paused else "")
        if show.is_over:
            pace = "game over: R plays again"
        elif self._awaits_player and show.by_hand:
            pace = "an arrow key starts"
        seat = f"player {show.selected + 1}: " if show.game.seats > 1 else ""
        return [seat + player, f"game {show.episode + 1}, step {show.steps}", pace]

    def _keys(self) -> list[tuple[str, str]]:
        show, keys = self.show, []
        if show.by_hand:
            keys = [("arrows", "steer")] + [("S", "split")] * ("split" in show.game.action_names)
        elif self._weights():
            keys = [("up, down", "pick a weight"), ("left, right", "change it, or drag")]
        keys += [("H", "hand to the agent" if show.by_hand else "take the keyboard")]
        keys += [("Tab", "next player")] * (show.game.seats > 1)
        keys += [("T", "hide thoughts" if self.with_thoughts else "show thoughts")]
        return [
            *keys,
            ("Space", "pause"),
            ("N", "one step"),
            ("+ -", "speed"),
            ("R", "restart"),
            ("Esc", "quit"),
        ]
