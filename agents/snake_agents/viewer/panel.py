"""The panel beside the picture: who plays, the bars, and the keys."""

from collections.abc import Sequence
from typing import NamedTuple

from snake_agents.viewer.thoughts import Bars
from snake_env.engine.scene import BACKGROUND, CHEQUER, FOOD, PLAYERS, TEXT, Words
from snake_env.rendering.picture import MARGIN, lettering
from snake_env.rendering.window import pygame

WIDTH = 250
_DIM, _BAR = (150, 160, 178), tuple(PLAYERS[0].tolist())
_LINE, _LABEL, _BAR_WIDTH = 22, 72, 116


class Panel(NamedTuple):
    heading: Sequence[str] = ()
    thoughts: Bars | None = None
    weights: Bars | None = None
    chosen_weight: int = -1
    keys: Sequence[tuple[str, str]] = ()


def draw_panel(surface: pygame.Surface, panel: Panel) -> list[pygame.Rect]:
    """Draw it along the right edge. Return where the weights' bars are; each spans -1 to 1."""
    left, y = surface.width - WIDTH, MARGIN + 2
    surface.fill(BACKGROUND, (left, 0, WIDTH, surface.height))

    def write(text: str, x: int, colour: tuple[int, ...]) -> None:
        surface.blit(lettering(Words(text, colour), 21), (left + x, y))

    for place, line in enumerate(panel.heading):
        write(line, 0, _DIM if place else TEXT)
        y += _LINE
    tracks = []
    for bars in filter(None, (panel.thoughts, panel.weights)):
        y += _LINE // 2
        write(bars.title, 0, TEXT)
        is_weights, values = bars is panel.weights, bars.values.values()
        high = max(1, *map(abs, values))
        low = -high if is_weights or min(values) < 0 else 0
        for place, (name, value) in enumerate(bars.values.items()):
            y += _LINE
            is_chosen = is_weights and place == panel.chosen_weight
            track = pygame.Rect(left + _LABEL, y + 1, _BAR_WIDTH, 13)
            zero, end = (track.x + track.w * (it - low) / (high - low) for it in (0, value))
            pygame.draw.rect(surface, CHEQUER, track, border_radius=4)
            filled = pygame.Rect(min(zero, end), track.y, max(abs(end - zero), 2), track.h)
            pygame.draw.rect(surface, FOOD if is_chosen else _BAR, filled, border_radius=4)
            write(name, 0, FOOD if is_chosen else _DIM)
            write(f"{value:.2f}", _LABEL + _BAR_WIDTH + 8, _DIM)
            tracks += [track] * is_weights
        y += _LINE
    y = max(y + _LINE // 2, surface.height - MARGIN - _LINE * len(panel.keys))
    for key, meaning in panel.keys:
        write(key, 0, TEXT)
        write(meaning, _LABEL + 12, _DIM)
        y += _LINE
    return tracks
