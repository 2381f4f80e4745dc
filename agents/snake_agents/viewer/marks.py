"""What is drawn over a game's scene: thoughts, the selected player, and deaths."""

from collections.abc import Iterable

import numpy as np

from snake_agents.base.overlay import Overlay, Position
from snake_agents.base.thoughts import Bars, Mark, Thought
from snake_agents.viewer.deaths import Death
from snake_env.engine.scene import BACKGROUND, WHITE, Scene, Words

ALARM = (255, 110, 100)


def lay_over(scene: Scene, drawing: Scene) -> None:
    scene.shapes += drawing.shapes
    scene.labels += drawing.labels
    if drawing.below:
        scene.floor().shapes += drawing.below.shapes


def draw_thoughts(
    scene: Scene, overlay: Overlay, thoughts: Iterable[Thought]
) -> tuple[list[Bars], list[Words]]:
    """Return those that have no place on the board."""
    bars, notes = [], []
    for thought in thoughts:
        if isinstance(thought, Bars):
            bars.append(thought)
        elif thought.kind == "label" and not len(thought.positions):
            notes.append(Words(thought.text, thought.colour))
        else:
            _draw_mark(scene, overlay, thought)
    return bars, notes


def _draw_mark(scene: Scene, overlay: Overlay, mark: Mark) -> None:
    points = overlay.points(scene, mark.positions)
    if mark.kind == "label":
        scene.labels += [(point, Words(mark.text, mark.colour)) for point in points]
    elif mark.kind == "path":
        scene.path(points, 1.5 * scene.pixel, mark.colour)
    elif scene.chequered:
        scene.tiles(points, mark.colour, 0.35)
    else:
        scene.discs(points, 9 * scene.pixel, mark.colour, 0.35)


def draw_rings(scene: Scene, overlay: Overlay, positions: list[Position]) -> None:
    for point in overlay.points(scene, positions):
        scene.ring(point, overlay.ring * scene.pixel, 1.5 * scene.pixel, WHITE, 0.7)


def draw_death(scene: Scene, overlay: Overlay, death: Death) -> None:
    """A cross, with the cause on the side that is toward the middle."""
    arms = 9 * scene.pixel * np.array([(1, 1), (1, -1)])
    for point in overlay.points(scene, death.site):
        for radius, colour in ((4, BACKGROUND), (2.2, ALARM)):
            scene.lines(point - arms, point + arms, radius * scene.pixel, colour)
        down = 24 * scene.pixel * (1 if point[1] < scene.size[1] / 2 else -1)
        scene.labels.append((point + np.array([0, down]), Words(death.cause, ALARM)))
