"""The window: its events and what it shows."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from snake_agents.core.thoughts import Bars
from snake_agents.support.ctrl_c import noting_ctrl_c
from snake_agents.viewer.live_game import LiveGame
from snake_agents.viewer.panel import WIDTH, Panel, Track
from snake_agents.viewer.playback import FRAMES_A_SECOND, Playback, Recorder
from snake_agents.viewer.shot import DIM
from snake_env.engine.scene import Words
from snake_env.rendering.window import has_display, pygame, surface_of
from snake_env.support.caller import phrased

_SLIDER_STEP, _LEAST_SIZE, _LEAST_USUAL_HEIGHT = 0.05, (WIDTH + 200, 280), 560
#: The pixels that a title bar and a task bar take from the screen's height.
_ROOM_FOR_BARS = 80
_FASTER = {"+": 1, "=": 1, "-": -1}
#: A key that steps goes on stepping, once it has been down for this many seconds.
_HOLD = 0.35
#: These stay the window's, whatever keys a game has.
_RESERVED = ("escape", "h", "tab")


def require_display() -> None:
    if not has_display():
        advice = phrased(
            command="run: snake watch GAME --record game.html",
            python='call snake_agents.record(agent, game, "game.html")',
        )
        raise OSError(f"there is no display to open a window on; to save a replay, {advice}")


class Viewer(Playback):
    def __init__(
        self, show: LiveGame, recorder: Recorder | None = None, goes_on: bool = True
    ) -> None:
        super().__init__(show, recorder, goes_on)
        self.chosen_slider, self.is_open, self._held_for = 0, True, 0.0
        self._held: tuple[str, int] | None = None
        #: Each bar that can be dragged, and what to do with the share at which the mouse is.
        self.handles: list[tuple[Track, Callable[[float], None]]] = []
        self._dragged: tuple[Track, Callable[[float], None]] | None = None
        width, height = show.shot().usual_size()
        size = (width + WIDTH, max(height, _LEAST_USUAL_HEIGHT))
        room = pygame.display.get_desktop_sizes()[0]
        size = (min(size[0], room[0]), min(size[1], room[1] - _ROOM_FOR_BARS))
        self.window = pygame.Window(f"snake {show.game.name}", size, resizable=True)
        self.window.minimum_size = _LEAST_SIZE
        self._record_frame()

    def run(self) -> None:
        clock = pygame.Clock()
        # Saving a recording can take longer than the command waits after Ctrl-C.
        with ExitStack() as stack:
            presses = stack.enter_context(noting_ctrl_c()) if self._recorder else []
            try:
                while self.is_open and not presses:
                    self.frame(min(clock.tick(FRAMES_A_SECOND) / 1000, 0.1))
            finally:
                self.window.destroy()
                self._save_recording()
        if presses:
            raise KeyboardInterrupt

    def frame(self, seconds: float) -> None:
        for event in pygame.event.get():
            self._handle(event)
        self._held_for += seconds
        if self._last_moves is not None:
            self._hurry(self._last_moves)
        elif self._held and self._held_for > _HOLD:
            self._scrub(self._held[1])
        elif not self.is_paused:
            self._advance(seconds)
        self._draw()

    def _handle(self, event: pygame.Event) -> None:
        match event.type:
            case pygame.QUIT | pygame.WINDOWCLOSE:
                self.is_open = False
            case pygame.KEYDOWN:
                self._press(_name_of(event))
            case pygame.KEYUP:
                self.show.keys.release(key := _name_of(event))
                self._held = None if self._held and self._held[0] == key else self._held
            case pygame.MOUSEWHEEL if event.y:
                self._scrub(-event.y)
            case pygame.MOUSEBUTTONDOWN if event.button == pygame.BUTTON_LEFT:
                at = (event.pos[0] - self._panel_x, event.pos[1])
                near = (handle for handle in self.handles if handle[0].is_near(*at))
                self._dragged = next(near, None)
            case pygame.MOUSEBUTTONUP:
                self._dragged = None
        if self._dragged and hasattr(event, "pos"):
            track, drag = self._dragged
            drag(track.share_at(event.pos[0] - self._panel_x))

    def _press(self, key: str) -> None:
        show, sliders = self.show, self.show.sliders()
        if show.by_hand and key not in _RESERVED and show.keys.press(key):
            self.is_paused &= not self._awaits_player
            self._awaits_player = False
            return
        match key:
            case "up" | "down" if sliders:
                self.chosen_slider += 1 if key == "down" else -1
            case "left" | "right" if sliders:
                value = list(sliders.values())[self.chosen_slider % len(sliders)][0]
                value += _SLIDER_STEP if key == "right" else -_SLIDER_STEP
                self._slide(self.chosen_slider, (value + 1) / 2)
            case "n" | "right" | "b" | "left":
                self._held, self._held_for = (key, 1 if key in ("n", "right") else -1), 0
                self._scrub(self._held[1])
            case "home":
                self._seek(0)
            case "e" | "end":
                self.show_the_end()
            case "space":
                self.is_paused, self._awaits_player = not self.is_paused, False
                self._last_moves = None
            case "r" | "backspace":
                self._start_episode(show.episode + (key == "r"))
            case "t":
                show.with_thoughts = not show.with_thoughts
            case "h":
                show.by_hand = not show.by_hand
                if show.by_hand:
                    self._pause(awaits_player=True)
                else:
                    self.is_paused &= not self._awaits_player
            case "tab":
                show.select_next()
            case "escape" | "q":
                self.is_open = False
            case _:
                self._change_speed(_FASTER.get(key, 0))

    def _slide(self, slider: int, share: float) -> None:
        if values := list(self.show.sliders().values()):
            self.chosen_slider = slider % len(values)
            values[self.chosen_slider][0] = min(max(round(2 * share - 1, 2), -1), 1)

    @property
    def _panel_x(self) -> int:
        return max(self.window.size[0] - WIDTH, 1)

    def _draw(self) -> None:
        screen, show, shot = self.window.get_surface(), self.show, self.show.shot()
        panel = Panel(screen.height)
        panel.note(Words(show.player_label(show.selected)))
        panel.note(Words(self._pace(), DIM))
        self.handles = [(panel.timeline(show.steps / max(show.history.latest.step, 1)), self._seek)]
        panel.thoughts(shot.bars, shot.notes)
        if sliders := {name: float(weight[0]) for name, weight in show.sliders().items()}:
            tracks = panel.bars(Bars("Its weights", sliders), self.chosen_slider % len(sliders))
            for slider, track in enumerate(tracks):
                self.handles.append((track, partial(self._slide, slider)))
        panel.keys(self._legend())
        screen.blit(surface_of(shot.picture((self._panel_x, screen.height))))
        screen.blit(surface_of(panel.pixels), (self._panel_x, 0))
        self.window.flip()

    def _legend(self) -> list[tuple[str, str]]:
        show = self.show
        keys = show.keys.legend() if show.by_hand else []
        if show.sliders():
            keys.append(("arrows", "pick, change a weight"))
        keys.append(("H", "hand to the agent" if show.by_hand else "take over from here"))
        if len(show.seats) > 1:
            keys.append(("Tab", "next player"))
        return [
            *keys,
            ("T", "hide thoughts" if show.with_thoughts else "show thoughts"),
            ("Space", "pause"),
            ("B, N", "a step back, forward"),
            ("Home", "the start"),
            ("E", "the last moves"),
            ("+ -", "speed"),
            ("Backspace", "this episode again"),
            ("R", "the next episode"),
            ("Esc", "quit"),
        ]


def open_on(show: LiveGame, last: int | None, goes_on: bool) -> None:
    """Watch until the window is closed. With `last`, it starts so many moves before the end."""
    viewer = Viewer(show, goes_on=goes_on)
    if last is not None:
        viewer.show_the_end(last)
    viewer.run()


def _name_of(event: pygame.Event) -> str:
    """The number pad's keys, which pygame names as "[1]", count as the others."""
    name = pygame.key.name(event.key)
    return name[1:-1] if len(name) == 3 and name[0] == "[" else name
