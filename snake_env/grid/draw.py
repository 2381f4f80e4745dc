"""A picture of a grid board."""

import numpy as np

from snake_env.engine.scene import FOOD, PLAYERS, WALL, Scene, centres_of, scores_line
from snake_env.grid.level import STEPS
from snake_env.grid.view import GridView

HEAD, TAIL = PLAYERS[0], np.array([10, 100, 170])
FIELD_PIXELS = 480
_RADIUS = 0.38


def draw(view: GridView, largest: tuple[int, int]) -> Scene:
    """The board's scene. Its size depends only on `largest`, so all frames of a video match."""
    cell, (height, width) = max(FIELD_PIXELS // max(largest), 2), view.size
    status = scores_line("score", [view.score], view.cause)
    scene = Scene((width, height), (cell * largest[1], cell * largest[0]), status, chequered=True)
    scene.tiles(centres_of(np.argwhere(view.walls)), WALL)
    scene.discs(centres_of(view.food), 0.3, FOOD)
    body = centres_of(view.body_array())
    colours = HEAD + np.outer(np.arange(1, len(body)) / max(len(body) - 1, 8), TAIL - HEAD)
    scene.snake(body, _RADIUS, HEAD, colours, STEPS[view.heading][::-1])
    return scene
