"""A picture of an arena, with the sector sensors if asked for."""

import math

import numpy as np

from snake_env.arena.board import NECK, Params
from snake_env.arena.sectors import corners_of, sector_at, wall_cut
from snake_env.arena.view import ArenaView, Snake
from snake_env.engine.scene import FOOD, WHITE, Scene, colour_of, directions, faded, scores_line

FIELD_PIXELS = 600
_YELLOW, _RED = (255, 255, 0), (255, 0, 0)


def draw(view: ArenaView, params: Params, debug: bool) -> Scene:
    snakes = view.snakes
    status = scores_line("score", [snake.score for snake in snakes], view.cause)
    scene = Scene.fitted(view.size, FIELD_PIXELS, status)
    scene.rim()
    radius = max(view.bone_radius, scene.pixel)
    scene.discs(view.food, 0.8 * radius, FOOD)
    shown = {seat: snake for seat, snake in enumerate(snakes) if len(snake.bones)}
    for seat, snake in shown.items():
        shares = np.arange(len(snake.bones) - 2, -1, -1) * (0.5 / len(snake.bones))
        scene.path(snake.bones[::-1], radius, faded(colour_of(seat), shares))
    heads = np.reshape([snake.bones[0] for snake in shown.values()], (-1, 2))
    scene.eyes(heads, directions([snake.angle for snake in shown.values()]), radius)
    if debug:
        for snake in shown.values():
            draw_sensor(scene, params, snake, snakes)
    return scene


def draw_sensor(scene: Scene, params: Params, snake: Snake, snakes: tuple[Snake, ...]) -> None:
    """Triangles in white, the bones in a sector in yellow, the walls in a triangle in red."""
    head, dx, dy = snake.bones[0], math.cos(snake.angle), math.sin(snake.angle)
    bones = np.concatenate(
        [other.bones[NECK:] if other is snake else other.bones for other in snakes]
    )
    near = bones[abs(bones - head).max(axis=1) < 2 * params.sensor_radius]
    sensed = [sector_at(params, x * dx + y * dy, y * dx - x * dy) >= 0 for x, y in near - head]
    scene.discs(near[sensed], params.radius, _YELLOW)
    for sector in range(3):
        corners = np.reshape(corners_of(params, dx, dy, sector), (2, 2))
        scene.path(head + np.array([(0, 0), *corners, (0, 0)]), scene.pixel / 2, WHITE)
        for axis, sign in ((0, -1), (0, 1), (1, -1), (1, 1)):
            wall = scene.size[axis] * (sign > 0)
            out, along = tuple(sign * corners[:, axis]), tuple(corners[:, 1 - axis])
            low, high = wall_cut(abs(wall - head[axis]), out, along)
            if low <= high:
                ends = np.full((2, 2), wall)
                ends[:, 1 - axis] = head[1 - axis] + np.array([low, high])
                scene.path(ends, 4 * scene.pixel, _RED)
