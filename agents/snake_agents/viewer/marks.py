"""What is drawn over a game's scene: thoughts, the selected player, and deaths."""

import numpy as np

from snake_agents.base.overlay import Overlay
from snake_agents.base.thoughts import Mark
from snake_env.engine.scene import BACKGROUND, Scene, Words

ALARM = (255, 110, 100)


def lay_over(scene: Scene, drawing: Scene) -> None:
    scene.shapes += drawing.shapes
    scene.labels += drawing.labels
    if drawing.below:
        scene.floor().shapes += drawing.below.shapes


def draw_mark(scene: Scene, overlay: Overlay, mark: Mark) -> None:
    points = overlay.points(scene, mark.positions)
    if mark.kind == "label":
        scene.labels += [(point, Words(mark.text, tuple(mark.colour))) for point in points]
    elif mark.kind == "path":
        scene.path(points, 1.5 * scene.pixel, mark.colour)
    elif scene.chequered:
        scene.tiles(points, mark.colour, 0.35)
    else:
        scene.discs(points, 9 * scene.pixel, mark.colour, 0.35)


def draw_cross(scene: Scene, point: np.ndarray, cause: str) -> None:
    arms = 9 * scene.pixel * np.array([(1, 1), (1, -1)])
    for radius, colour in ((4, BACKGROUND), (2.2, ALARM)):
        scene.lines(point - arms, point + arms, radius * scene.pixel, colour)
    toward_middle = 1 if point[1] < scene.size[1] / 2 else -1
    scene.labels.append(
        (point + np.array([0, 24 * scene.pixel * toward_middle]), Words(cause, ALARM))
    )
