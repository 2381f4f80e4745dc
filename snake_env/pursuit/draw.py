"""A picture of a pursuit."""

import numpy as np

from snake_env.engine.scene import FOOD, TEXT, Scene, colour_of, directions, faded, scores_line
from snake_env.pursuit.view import Entities, PursuitView

FIELD_PIXELS, _MARGIN = 840, 20
_FUR, _SKIN = np.array([176, 184, 198]), (226, 170, 180)


def draw(view: PursuitView) -> Scene:
    scene = Scene.fitted(
        view.size, FIELD_PIXELS, scores_line("score", view.scores, view.cause), _MARGIN
    )
    scene.rim()
    _draw_mice(scene, view.mice)
    _draw_tanks(scene, view.tanks)
    return scene


def _draw_mice(scene: Scene, mice: Entities) -> None:
    at, ahead = mice.positions, directions(mice.angles)
    right, fur = ahead[:, ::-1] * (-1, 1), np.where(mice.moods[:, None] == "scared", FOOD, _FUR)
    scene.lines(at - 7 * ahead, at - 19 * ahead + 3 * right, 0.8, _SKIN)
    scene.lines(at - 4 * ahead, at, 5.5, fur)
    for side in (right, -right):
        scene.discs(at + 2.5 * ahead + 5.5 * side, 3, _SKIN)
    scene.lines(at + 4 * ahead, at + 7 * ahead, 3.8, fur)
    scene.eyes(at + 6 * ahead, ahead, 4.2)


def _draw_tanks(scene: Scene, tanks: Entities) -> None:
    at, ahead = tanks.positions, directions(tanks.angles)
    right, paint = ahead[:, ::-1] * (-1, 1), colour_of(range(len(at)))
    for side in (13 * right, -13 * right):
        scene.lines(at + side - 14 * ahead, at + side + 14 * ahead, 5, faded(paint, 0.6))
    scene.lines(at - 5 * ahead, at + 5 * ahead, 12, faded(paint, 0.25))
    scene.lines(at, at + 26 * ahead, 2.4, TEXT)
    scene.discs(at, 8.5, paint)
    scene.eyes(at, ahead, 8.5)
