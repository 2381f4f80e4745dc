"""A picture of a battle board."""

import numpy as np
from numpy.typing import ArrayLike

from snake_env.battle.board import STEPS
from snake_env.battle.view import BattleView
from snake_env.engine.scene import FOOD, Scene, Words, colour_of, faded

FIELD_PIXELS = 480
HURTS, HEALS = (200, 60, 80), (70, 190, 120)
_RADIUS = 0.36


def centres(height: float, cells: ArrayLike) -> np.ndarray:
    """From (x, y) on the board to the points of a scene, whose y runs down."""
    return np.reshape(cells, (-1, 2)) * (1, -1) + (0.5, height - 0.5)


def draw(view: BattleView) -> Scene:
    (height, width), snakes, hazards = view.size, view.snakes, view.hazards
    cell = FIELD_PIXELS // max(view.size)
    healths = [Words(str(snake.health), tuple(colour_of(snake.seat).tolist())) for snake in snakes]
    status = [Words(f"turn {view.turn}"), Words("health"), *healths, Words(view.cause or "")]
    scene = Scene((width, height), (cell * width, cell * height), status, chequered=True)
    strength = np.minimum(0.15 + 0.15 * hazards[hazards > 0], 0.8)
    tint = HEALS if view.hazard_damage < 0 else HURTS
    scene.tiles(centres(height, np.argwhere(hazards)), tint, strength)
    scene.discs(centres(height, view.food), 0.26, FOOD)
    for snake in (*view.just_out(), *snakes):
        body = centres(height, snake.body)
        colour = faded(colour_of(snake.seat), 0 if snake in snakes else 0.6)
        shades = faded(colour, np.linspace(0.1, 0.5, len(body))[1:])
        scene.snake(body, _RADIUS, colour, shades, np.multiply(STEPS[snake.heading], (1, -1)))
    return scene
