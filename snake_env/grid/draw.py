"""A picture of a grid board."""

import numpy as np

from snake_env.engine.scene import FOOD, PLAYERS, WALL, Scene, centres_of, scores_line
from snake_env.grid.level import STEPS
from snake_env.grid.view import GridView

HEAD, TAIL = PLAYERS[0], np.array([10, 100, 170])
FIELD_PIXELS = 480
_RADIUS = 0.38


def draw(view: GridView, largest: tuple[int, int]) -> Scene:
    """The picture's size depends only on `largest`, so all frames of a video match."""
    cell, (height, width) = max(FIELD_PIXELS // max(largest), 2), view.size
    status = scores_line("score", [view.score], view.cause)
    scene = Scene((width, height), (cell * largest[1], cell * largest[0]), status, chequered=True)
    scene.tiles(centres_of(np.argwhere(view.walls)), WALL)
    scene.discs(centres_of(view.food), 0.3, FOOD)
    body = centres_of(view.body_array())
    links = body[:-1] - body[1:]
    colours = HEAD + np.outer(np.arange(1, len(body)) / max(len(links), 8), TAIL - HEAD)
    if view.wrap:  # a link round the edge shows on both sides
        crosses = np.abs(links).max(axis=1) > 1
        links[crosses] = -np.sign(links[crosses])
        scene.lines(body[:-1][crosses], (body[:-1] - links)[crosses], _RADIUS, colours[crosses])
    scene.lines(body[:0:-1], (body[1:] + links)[::-1], _RADIUS, colours[::-1])
    scene.discs(body[:1], _RADIUS + 0.03, HEAD)
    scene.eyes(body[:1], np.array([STEPS[view.heading][::-1]]), _RADIUS + 0.03)
    return scene
