"""pygame's side of drawing: its import, and the window of `human` mode."""

import os

import numpy as np

from snake_env.support.checks import BadInput

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # it would land in users' stdout

import pygame


class WrongPygame(BadInput, ImportError):
    pass


if not getattr(pygame, "IS_CE", False):
    raise WrongPygame(
        "a window needs pygame-ce, and plain pygame has been installed over it (pictures and "
        "videos need neither); run: pip uninstall -y pygame pygame-ce && pip install pygame-ce"
    )

#: Kept for good once SDL has freed them: pygame would free them again, and their memory may by
#: then be another window's.
_lost: list[pygame.Window] = []
_living: list[pygame.Window] = []


def surface_of(picture: np.ndarray) -> pygame.Surface:
    """The same pixels, for pygame."""
    return pygame.image.frombuffer(picture.data, picture.shape[1::-1], "RGB")


def has_display() -> bool:
    """Whether a window would be seen, or the user has asked SDL for a driver that shows nothing."""
    try:
        pygame.display.init()
    except pygame.error:
        return False
    is_real = pygame.display.get_driver() not in ("dummy", "offscreen")
    return is_real or bool(os.environ.get("SDL_VIDEODRIVER"))


def _note_losses() -> None:
    """Set aside the windows that `pygame.quit()` has ended, which many envs call when they close.

    A display that has been started anew shows it by forbidding the screensaver again.
    """
    if not (pygame.display.get_init() and pygame.display.get_allow_screensaver()):
        _lost.extend(_living)
        _living.clear()


class Window:
    """A window of its own for each env. It opens again if anything but its user closes it."""

    def __init__(self, title: str, size: tuple[int, int]) -> None:
        self._title, self._size, self._clock = f"snake {title}", size, pygame.Clock()
        self._window: pygame.Window | None = None
        self._is_closed = False

    def _open(self) -> pygame.Window:
        _note_losses()
        if self._window is None or self._window not in _living:
            pygame.display.init()
            pygame.display.set_allow_screensaver(True)
            self._window = pygame.Window(self._title, self._size, resizable=True)
            _living.append(self._window)
        return self._window

    def show(self, picture: np.ndarray, fps: float) -> None:
        """Show `picture` for one frame. Once the user has closed the window, do nothing."""
        if self._is_closed:
            return
        window, surface = self._open(), surface_of(picture)
        for event in pygame.event.get():
            if event.type == pygame.WINDOWCLOSE and event.window is window:
                self.close()
                return
            if event.type == pygame.WINDOWCLOSE and event.window in _living:
                pygame.event.post(event)  # for the env that owns that window
        screen = window.get_surface()
        self._size, place = screen.size, surface.get_rect().fit(screen.get_rect())
        screen.fill(surface.get_at((0, 0)))
        screen.blit(pygame.transform.smoothscale(surface, place.size), place)
        window.flip()
        self._clock.tick(fps)

    def close(self) -> None:
        _note_losses()
        if self._window is not None and self._window in _living:
            _living.remove(self._window)
            self._window.destroy()
        self._window, self._is_closed = None, True

    def __del__(self) -> None:
        if _living:  # an env that is dropped unclosed takes its window with it
            self.close()
