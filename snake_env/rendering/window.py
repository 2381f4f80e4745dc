"""pygame's side of drawing: its import, and the window of `human` mode."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # it would land in users' stdout

import pygame


class Window:
    """A window of its own for each env, so that closing one leaves the others alone."""

    def __init__(self, title: str, size: tuple[int, int]) -> None:
        pygame.display.init()
        self._window: pygame.Window | None = pygame.Window(f"snake {title}", size, resizable=True)
        self._clock = pygame.Clock()

    def show(self, picture: pygame.Surface, fps: float) -> None:
        """Show `picture` for one frame. Once the user has closed the window, do nothing."""
        if self._window is None:
            return
        for event in pygame.event.get():
            if event.type == pygame.WINDOWCLOSE and event.window is self._window:
                self.close()
                return
            if event.type == pygame.WINDOWCLOSE and event.window is not None:
                pygame.event.post(event)  # for the env that owns that window
        screen = self._window.get_surface()
        place = picture.get_rect().fit(screen.get_rect())
        screen.fill(picture.get_at((0, 0)))
        screen.blit(pygame.transform.smoothscale(picture, place.size), place)
        self._window.flip()
        self._clock.tick(fps)

    def close(self) -> None:
        if self._window is not None:
            self._window.destroy()
            self._window = None
