"""What is drawn over a game's scene: thoughts, the selected player, and deaths."""

from collections.abc import Iterable

import numpy as np
from PIL.ImageColor import getrgb

from snake_agents.core.overlay import Overlay, Position
from snake_agents.core.thoughts import Bars, Mark, Thought
from snake_agents.viewer.deaths import Death
from snake_env.engine.scene import BACKGROUND, WHITE, Scene, Words

ALARM = (255, 110, 100)


def empty_like(scene: Scene) -> Scene:
    """A scene of the same field, with nothing on it."""
    return Scene(scene.size, scene.room, [], scene.chequered, scene.margin)


def lay_over(scene: Scene, drawing: Scene) -> None:
    scene.shapes += drawing.shapes
    scene.labels += drawing.labels
    if drawing.below:
        scene.floor().shapes += drawing.below.shapes


def draw_thoughts(
    scene: Scene, overlay: Overlay, thoughts: Iterable[Thought]
) -> tuple[list[Bars], list[Words]]:
    """Draw the marks on the scene, and return the bars and notes, which go in the panel."""
    bars, notes = [], []
    for thought in thoughts:
        if isinstance(thought, Bars):
            bars.append(thought)
            continue
        try:
            colour = _rgb(thought.colour)
        except ValueError:
            notes.append(Words(f"show_{thought.kind}: unknown colour {thought.colour!r}", ALARM))
            continue
        if thought.kind == "label" and not len(thought.positions):
            notes.append(Words(thought.text, colour))
        else:
            _draw_mark(scene, overlay, thought, colour)
    return bars, notes


def _rgb(colour: str | bytes) -> tuple[int, int, int]:
    """Parse a colour. Within the agent's call, loading Pillow would count toward its timeout."""
    red, green, blue = getrgb(colour)[:3] if isinstance(colour, str) else colour
    return red, green, blue


def _draw_mark(scene: Scene, overlay: Overlay, mark: Mark, colour: tuple[int, int, int]) -> None:
    points = overlay.points(scene, mark.positions)
    if mark.kind == "label":
        scene.labels += [(point, Words(mark.text, colour)) for point in points]
    elif mark.kind == "path":
        scene.path(points, 1.5 * scene.pixel, colour)
    elif scene.chequered:
        scene.tiles(points, colour, 0.35)
    else:
        scene.discs(points, 9 * scene.pixel, colour, 0.35)


def draw_rings(scene: Scene, overlay: Overlay, positions: list[Position]) -> None:
    for point in overlay.points(scene, positions):
        scene.ring(point, overlay.ring * scene.pixel, 1.5 * scene.pixel, WHITE, 0.7)


def draw_death(scene: Scene, overlay: Overlay, death: Death, heads: list[Position]) -> None:
    """Draw a cross, with the cause on the side away from the head, or else from the edge."""
    arms = 9 * scene.pixel * np.array([(1, 1), (1, -1)])
    for point in overlay.points(scene, death.site):
        for radius, colour in ((4, BACKGROUND), (2.2, ALARM)):
            scene.lines(point - arms, point + arms, radius * scene.pixel, colour)
        from_head = point[1] - overlay.points(scene, heads[:1])[:, 1]
        is_below = from_head[0] > 0 if from_head.any() else point[1] < scene.size[1] / 2
        down = 24 * scene.pixel * (1 if is_below else -1)
        scene.labels.append((point + np.array([0, down]), Words(death.cause, ALARM)))
