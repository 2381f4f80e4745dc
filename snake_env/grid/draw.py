"""A picture of a grid board."""

import functools

import numpy as np

from snake_env.core.look import FIELD, FOOD, PLAYERS, WALL, draw_eyes, framed
from snake_env.core.window import pygame
from snake_env.grid.level import STEPS
from snake_env.grid.view import GridView

CHEQUER, HEAD, TAIL = (33, 40, 52), PLAYERS[0], pygame.Color(10, 100, 170)
FIELD_PIXELS = 480


def draw(view: GridView, largest: tuple[int, int]) -> pygame.Surface:
    """The picture's size depends only on `largest`, so all frames of a video match."""
    room = [side * max(FIELD_PIXELS // max(largest), 2) for side in largest]
    height, width = view.size
    cell = max(min(room[0] // height, room[1] // width), 1)
    field = _empty_field(height, width, cell).copy()
    for row, column in np.argwhere(view.walls).tolist():
        square = pygame.Rect(column * cell, row * cell, cell, cell)
        pygame.draw.rect(field, WALL, square.inflate(-(cell // 16), -(cell // 16)), 0, cell // 8)
    for position in view.food:
        pygame.draw.aacircle(field, FOOD, _centre(position, cell), max(cell * 0.3, 1))
    _draw_snake(field, view, cell)
    return framed(field, (room[1], room[0]), f"score {view.score}    {view.cause or ''}")


def _draw_snake(field: pygame.Surface, view: GridView, cell: int) -> None:
    body, links, radius = view.body, view.links(), max(round(cell * 0.38), 1)
    for place in reversed(range(len(body))):
        colour = HEAD.lerp(TAIL, place / max(len(body) - 1, 8))
        centre = _centre(body[place], cell)
        if place:
            # Drawn from both ends, so that a link round the edge shows on both sides.
            down, right = STEPS[links[place - 1]]
            step = pygame.Vector2(right, down) * cell
            for start in (centre, _centre(body[place - 1], cell) - step):
                size = (abs(step.x) or 2 * radius, abs(step.y) or 2 * radius)
                link = pygame.Rect((0, 0), size).move_to(center=start + step / 2)
                field.fill(colour, link.clip(field.get_rect()))
        pygame.draw.rect(
            field,
            colour,
            pygame.Rect(0, 0, 2 * radius, 2 * radius).move_to(center=centre),
            0,
            radius,
        )
    down, right = STEPS[view.heading]
    draw_eyes(field, _centre(body[0], cell), pygame.Vector2(right, down) * radius)


def _centre(position: tuple[int, int], cell: int) -> pygame.Vector2:
    return pygame.Vector2(position[1] * cell + cell // 2, position[0] * cell + cell // 2)


@functools.lru_cache(maxsize=8)
def _empty_field(height: int, width: int, cell: int) -> pygame.Surface:
    squares = np.array([FIELD, CHEQUER], np.uint8)[np.indices((width, height)).sum(axis=0) % 2]
    field = pygame.Surface((width * cell, height * cell))
    field.blit(pygame.transform.scale_by(pygame.surfarray.make_surface(squares), cell))
    return field
