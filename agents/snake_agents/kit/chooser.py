"""The sliders and the drawing of the agents that pick a target with the fuzzy chooser."""

import math

import numpy as np

from snake_env.engine.scene import FOOD, WHITE, Scene, Words
from snake_env.kit.chase import WEIGHTS, Targets


def slider_weights(distance: float, angle: float, time: float) -> tuple[float, float, float]:
    """A chooser's weights in the same ratios, scaled to the sliders' range of -1 to 1."""
    largest = max(abs(distance), abs(angle), abs(time)) or 1
    return distance / largest, angle / largest, time / largest


def weight_sliders(notes: np.ndarray) -> dict[str, np.ndarray]:
    return {name: notes[name][:1] for name in WEIGHTS}


def draw_appeals(scene: Scene, notes: np.ndarray, targets: Targets, points: np.ndarray) -> None:
    """The chooser's score over each target, and a ring round the one that it has picked."""
    for index, (point, appeal) in enumerate(zip(points, targets.appeals.tolist(), strict=False)):
        is_picked = index == notes["target"][0]
        if appeal > -math.inf:
            words = Words(f"{appeal:.2f}", FOOD if is_picked else WHITE)
            scene.labels.append((point - (0, 28 * scene.pixel), words))
        if is_picked:
            scene.ring(point, 18 * scene.pixel, 2 * scene.pixel, FOOD)
