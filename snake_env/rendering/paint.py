"""Paints a scene's shapes into pixels, with smooth edges."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint8, uintp

from snake_env.compiler.jit import inlined, kernel
from snake_env.engine.scene import BLUE, GREEN, IS_BOX, OPACITY, RADIUS, RED, X1, X2, Y1, Y2

_HALF, _ZERO, _ONE = float32(0.5), float32(0), float32(1)


class Place(NamedTuple):
    """The field's pixels in a picture, outside which nothing is painted."""

    left: int
    top: int
    width: int
    height: int
    #: Pixels for one of the game's units.
    scale: float


class Outline(NamedTuple):
    """In pixels: the points within `radius` of a line, or a box, that starts at (x, y)."""

    x: float32
    y: float32
    dx: float32
    dy: float32
    per_squared_length: float32
    radius: float32
    is_box: bool


def paint(picture: np.ndarray, place: Place, shapes: np.ndarray) -> None:
    shapes = shapes[np.isfinite(shapes.sum(axis=1))]
    _painter()(picture.reshape(len(picture), -1), place, shapes)


@functools.cache
def _painter() -> Callable:
    example = (np.empty((1, 3), uint8), Place(0, 0, 0, 0, 1.0), np.empty((1, 1), float32))
    return kernel(paint_shapes, *example)


def paint_shapes(rows: np.ndarray, place: Place, shapes: np.ndarray) -> None:
    scale = float32(place.scale)
    for shape in shapes:
        x1, y1, x2, y2 = scale * shape[X1], scale * shape[Y1], scale * shape[X2], scale * shape[Y2]
        dx, dy, radius = x2 - x1, y2 - y1, max(scale * shape[RADIUS], float32(0.4))
        is_box = shape[IS_BOX] != 0 or dx == 0 or dy == 0
        left, top = min(x1, x2), min(y1, y2)
        outline = Outline(x1, y1, dx, dy, _ONE / (dx * dx + dy * dy), radius, False)
        if is_box:
            outline = Outline(left, top, abs(dx), abs(dy), _ZERO, radius, True)
        first, last = span(left, abs(dx), radius, place.width)
        highest, lowest = span(top, abs(dy), radius, place.height)
        for y in range(highest, lowest + 1):
            row = rows[uintp(place.top + y), 3 * place.left :]
            start = paint_edge(row, shape, outline, y, first, last, 1)
            fill(row, shape, start, paint_edge(row, shape, outline, y, last, start, -1))


@inlined
def span(start: Any, length: Any, radius: Any, pixels: int) -> tuple[int, int]:
    """The first and last pixels that a shape can touch along one axis."""
    first = min(max(start - radius, 0.0), pixels)
    return int(first), math.floor(min(max(start + length + radius, -1.0), pixels - 1))


@inlined
def depth_at(outline: Outline, column: int, row: int) -> float32:
    """How far inside the shape a pixel's middle is, plus a half: from 0 to 1, its cover."""
    x, y = float32(column) + _HALF - outline.x, float32(row) + _HALF - outline.y
    if outline.is_box:
        x, y = x - min(max(x, _ZERO), outline.dx), y - min(max(y, _ZERO), outline.dy)
    else:
        along = min(
            max((x * outline.dx + y * outline.dy) * outline.per_squared_length, _ZERO), _ONE
        )
        x, y = x - along * outline.dx, y - along * outline.dy
    return outline.radius + _HALF - math.sqrt(x * x + y * y)


@inlined
def paint_edge(
    row: np.ndarray, shape: np.ndarray, outline: Outline, y: int, x: int, last: int, step: int
) -> int:
    """Go from `x` toward `last` until a pixel is wholly covered, and return that one.

    Shapes are convex, so all between the two edges is covered too.
    """
    while (last - x) * step >= 0:
        depth = depth_at(outline, x, y)
        if depth >= 1:
            return x
        if depth > 0:
            blend(row, x, shape, depth * shape[OPACITY])
        x += step * (1 + int(min(-depth, float32(1e6))) if depth < -1 else 1)
    return last + step


@inlined
def fill(row: np.ndarray, shape: np.ndarray, first: int, last: int) -> None:
    if shape[OPACITY] < 1:
        for x in range(first, last + 1):
            blend(row, x, shape, shape[OPACITY])
        return
    red, green, blue = uint8(shape[RED]), uint8(shape[GREEN]), uint8(shape[BLUE])
    pixels = row[3 * first :]
    for x in range(last + 1 - first):
        pixels[3 * x], pixels[3 * x + 1], pixels[3 * x + 2] = red, green, blue


@inlined
def blend(row: np.ndarray, x: int, shape: np.ndarray, share: float32) -> None:
    for channel in range(3):
        old = float32(row[uintp(3 * x + channel)])
        row[uintp(3 * x + channel)] = uint8(old + share * (shape[RED + channel] - old) + _HALF)
