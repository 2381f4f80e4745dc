"""A picture of an arena, with the sector sensors if asked for."""

import math

from snake_env.arena.board import NECK, Rules
from snake_env.arena.sectors import corners_of, sector_at
from snake_env.arena.view import ArenaView, Snake
from snake_env.core.look import BACKGROUND, FIELD, FOOD, PLAYERS, WALL, draw_eyes, framed
from snake_env.core.window import pygame

FIELD_PIXELS = 600


def draw(view: ArenaView, rules: Rules, debug: bool) -> pygame.Surface:
    scale, snakes = FIELD_PIXELS / max(view.size), view.snakes
    field = pygame.Surface([max(round(scale * side), 1) for side in view.size[::-1]])
    field.fill(FIELD)
    pygame.draw.rect(field, WALL, field.get_rect(), 2)
    radius = max(scale * view.bone_radius, 1)
    for pellet in (scale * view.food).tolist():
        pygame.draw.aacircle(field, FOOD, pellet, 0.8 * radius)
    for seat, snake in enumerate(snakes):
        colour, bones = PLAYERS[seat % len(PLAYERS)], (scale * snake.bones).tolist()
        for place in reversed(range(len(bones))):
            shade = colour.lerp(BACKGROUND, 0.5 * place / len(bones))
            pygame.draw.aacircle(field, shade, bones[place], radius)
        if bones:
            ahead = pygame.Vector2(radius, 0).rotate_rad(snake.angle)
            draw_eyes(field, pygame.Vector2(bones[0]), ahead)
    for snake in snakes if debug else ():
        if len(snake.bones):
            _draw_sensor(field, rules, snake, snakes, scale)
    scores = "  ".join(str(snake.score) for snake in snakes[:8])
    return framed(field, field.size, f"score {scores}    {view.cause or ''}")


def _draw_sensor(
    field: pygame.Surface, rules: Rules, snake: Snake, snakes: tuple[Snake, ...], scale: float
) -> None:
    """Triangles in white, the bones in a sector in yellow, the walls in a triangle in red."""
    head, dx, dy = snake.bones[0], math.cos(snake.angle), math.sin(snake.angle)
    for other in snakes:
        bones = other.bones[NECK:] if other is snake else other.bones
        for bone in bones[abs(bones - head).max(axis=1) < 2 * rules.sensor_radius]:
            x, y = bone - head
            if sector_at(rules, x * dx + y * dy, y * dx - x * dy) >= 0:
                pygame.draw.aacircle(field, "yellow", (scale * bone).tolist(), scale * rules.radius)
    rim, inside = field.get_rect(), field.get_rect().inflate(-8, -8)
    walls = [
        pygame.Rect(0, 0, rim.w, inside.top),
        pygame.Rect(0, inside.bottom, rim.w, inside.top),
        pygame.Rect(0, 0, inside.left, rim.h),
        pygame.Rect(inside.right, 0, inside.left, rim.h),
    ]
    for sector in range(3):
        x1, y1, x2, y2 = corners_of(rules, dx, dy, sector)
        triangle = (scale * (head + [(0, 0), (x1, y1), (x2, y2)])).tolist()  # noqa: RUF005
        pygame.draw.aalines(field, "white", True, triangle)
        for wall in walls:
            field.set_clip(wall)
            pygame.draw.polygon(field, "red", triangle)
        field.set_clip(None)
