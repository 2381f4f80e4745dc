"""A scene as RGB pixels: the field in a frame, under a score line."""

import functools

import numpy as np

from snake_env.engine.scene import BACKGROUND, CHEQUER, FIELD, RADIUS, Scene
from snake_env.rendering.lettering import lettering, write
from snake_env.rendering.paint import Place, paint

MARGIN, SCORE_LINE = 16, 32
STATUS_LETTERS, _LABEL_LETTERS, _LEAST_WIDTH = 19, 12, 240


def usual_size(scene: Scene) -> tuple[int, int]:
    width, height = scene.room
    return max(width, _LEAST_WIDTH) + 2 * MARGIN, height + 2 * MARGIN + SCORE_LINE


def place_of(scene: Scene, size: tuple[int, int]) -> Place:
    """Where the field lies in a picture of this width and height."""
    room = (max(size[0] - 2 * MARGIN, 1), max(size[1] - 2 * MARGIN - SCORE_LINE, 1))
    scale = min(room[0] / scene.extent[0], room[1] / scene.extent[1])
    if scene.chequered and scale > 1:
        scale = float(int(scale))
    width, height = (max(round(scale * side), 1) for side in scene.extent)
    top = min((size[1] + SCORE_LINE - height) // 2, size[1] - height)
    return Place((size[0] - width) // 2, top, width, height, scale)


def picture_of(scene: Scene, size: tuple[int, int] | None = None) -> np.ndarray:
    size = size or usual_size(scene)
    place = place_of(scene, size)
    picture = _backdrop(size, place, scene.chequered).copy()
    if shapes := (scene.below.shapes if scene.below else []) + scene.shapes:
        table = np.concatenate(shapes)
        table[:, :RADIUS] += scene.margin
        paint(picture, place, table)
    x = MARGIN
    for words in scene.status:
        x = write(picture, words, STATUS_LETTERS, x, MARGIN - 2) + 14
    for point, words in scene.labels:
        centre = (place.left, place.top) + place.scale * np.add(point, scene.margin)
        extent = np.array(lettering(words, _LABEL_LETTERS).shape[1::-1])
        corner = np.maximum(np.minimum(centre - extent / 2, size - extent), 0)
        write(picture, words, _LABEL_LETTERS, *corner.astype(int).tolist())
    return picture


@functools.lru_cache(maxsize=8)
def _backdrop(size: tuple[int, int], place: Place, chequered: bool) -> np.ndarray:
    picture = np.full((size[1], size[0], 3), BACKGROUND, np.uint8)
    field = picture[place.top : place.top + place.height, place.left : place.left + place.width]
    field[:] = FIELD
    if chequered:
        rows, columns = (np.indices((place.height, place.width)) / place.scale).astype(int)
        field[(rows + columns) % 2 == 1] = CHEQUER
    return picture
