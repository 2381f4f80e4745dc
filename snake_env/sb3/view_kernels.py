"""`HeadView` and `BattleView` as kernels, from an image's bytes to its features.

They give what those classes' `forward` gives in torch, several times as fast, and without Python's
lock. An image has its channels first, and may hold any bytes.
"""

import numpy as np
from numpy import float32, int64, uintp

from snake_env.battle import image as battle
from snake_env.compiler.jit import inlined
from snake_env.grid.image import FOODS, HEAD, HUNGER, ORDER, PLANES, WALLS

#: How many cells each way from the head are shown one by one.
NEAR = 3
COLOURS = 3
#: The battle's planes that mark single cells.
MARKS = (battle.FOODS, battle.STRONG_HEADS, battle.WEAK_HEADS)
_WINDOW = (2 * NEAR + 1) ** 2
_UNIT = float32(1 / 255)


@inlined
def _signed(byte: np.uint8) -> int:
    return int(int64(byte))  # `int` alone leaves it unsigned, and a difference would wrap round


def planes_from_pixels(cells: np.ndarray, planes: np.ndarray) -> None:
    """Both have a row for each frame, and then a row of cells for each channel."""
    for frame in range(len(cells)):
        colours, out = cells[frame], planes[frame]
        for cell in range(colours.shape[1]):
            red, green, blue = (
                _signed(colours[0, cell]),
                _signed(colours[1, cell]),
                _signed(colours[2, cell]),
            )
            is_wall = 0 < blue < 255
            out[WALLS, cell] = 255 * is_wall
            out[FOODS, cell] = max(red - green, 0)
            out[HEAD, cell] = (255 - red // 2) * (blue == 255)
            out[ORDER, cell] = max(green - 63, 0) * (not is_wall)
            out[HUNGER, cell] = 0


def head_view(images: np.ndarray, reach: int, sums: np.ndarray, features: np.ndarray) -> None:
    """`sums` is scratch: for walls and food, a number for each row and then for each column."""
    _, channels, height, width = images.shape
    for i in range(len(images)):
        newest, out = images[i, channels - PLANES :], features[i]
        heads, orders = newest[HEAD].flat, newest[ORDER].flat
        head = level = order = 0
        for cell in range(height * width):
            level, order = max(level, _signed(heads[cell])), order + _signed(orders[cell])
        while heads[head] != level:
            head += 1
        row, column, heading = head // width, head % width, (255 - level + 16) // 32 % 4
        _crop(images[i], row, column, heading, out)
        _sum_lines(newest[WALLS], sums[0])
        _sum_lines(newest[FOODS], sums[1])
        far = out[channels // PLANES * 3 * _WINDOW :]
        for side in range(4):
            way = (heading + side) % 4
            first, lines, cells = (height, width, height) if way % 2 else (0, height, width)
            own, step, beyond = column if way % 2 else row, 1 if way in (1, 2) else -1, 0
            for away in range(max(reach, lines), 0, -1):
                line, walls = own + step * away, 0
                if 0 <= line < lines:
                    walls, beyond = sums[0, first + line], beyond + sums[1, first + line]
                if away <= reach:
                    far[side * reach + away - 1] = walls / (255 * cells)
                    far[(4 + side) * reach + away - 1] = min(beyond, 255) * _UNIT
            far[8 * reach + 2 + side] = side == heading
        far[8 * reach] = 2 * order / (255 * height * width)
        far[8 * reach + 1] = newest[HUNGER, 0, 0] * _UNIT


@inlined
def _crop(image: np.ndarray, row: int, column: int, heading: int, out: np.ndarray) -> None:
    channels, height, width = image.shape
    size, place = channels // PLANES * _WINDOW, 0
    sine, cosine = (heading == 1) - (heading == 3), (heading == 0) - (heading == 2)
    for first in range(0, channels, PLANES):
        walls, foods, orders = image[first + WALLS], image[first + FOODS], image[first + ORDER]
        for down in range(-NEAR, NEAR + 1):
            for right in range(-NEAR, NEAR + 1):
                y = uintp(min(max(row + cosine * down + sine * right, 0), height - 1))
                x = uintp(min(max(column + cosine * right - sine * down, 0), width - 1))
                out[uintp(place)] = (walls[y, x] | orders[y, x]) > 0
                out[uintp(size + place)] = orders[y, x] * _UNIT
                out[uintp(2 * size + place)] = foods[y, x] * _UNIT
                place += 1


@inlined
def _sum_lines(plane: np.ndarray, sums: np.ndarray) -> None:
    of_columns = sums[len(plane) :]
    for column in range(len(of_columns)):
        of_columns[column] = 0
    for row in range(len(plane)):
        total = 0
        for column in range(len(of_columns)):
            total += plane[row, column]
            of_columns[column] += plane[row, column]
        sums[row] = total


def battle_view(
    frames: np.ndarray, cuts: np.ndarray, weights: np.ndarray, features: np.ndarray
) -> None:
    """The blocks begin and end at the rows and columns in `cuts`, and their sums get `weights`."""
    middle = frames.shape[2] // 2
    for i in range(len(frames)):
        planes, out, place = frames[i], features[i], 0
        for y in range(uintp(middle - NEAR), uintp(middle + NEAR + 1)):
            for x in range(uintp(middle - NEAR), uintp(middle + NEAR + 1)):
                body = _signed(planes[battle.BODY, y, x]) + _signed(planes[battle.RIVALS, y, x])
                out[place] = body > 0 or planes[battle.WALLS, y, x] > 0
                out[_WINDOW + place] = np.log2((body - 63) / 4) / 4 if body > 67 else 0
                place += 1
        place += _WINDOW
        for plane in (*MARKS, battle.HAZARDS):
            for y in range(uintp(middle - NEAR + 1), uintp(middle + NEAR)):
                for x in range(uintp(middle - NEAR + 1), uintp(middle + NEAR)):
                    out[place] = planes[plane, y, x] > 0
                    place += 1
        for plane in range(len(weights)):
            _pool(planes[plane], cuts, weights[plane], out[place:])
            place += weights[plane].size
        out[place] = planes[battle.HEALTH, 0, 0] * _UNIT


@inlined
def _pool(plane: np.ndarray, cuts: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    blocks, cells = len(weights), plane.flat
    for band in range(blocks):
        # Most bands are empty, and that is quick to see.
        any_cell = np.uint8(0)
        for cell in range(uintp(cuts[band] * len(plane)), uintp(cuts[band + 1] * len(plane))):
            any_cell = np.uint8(any_cell | cells[cell])
        for block in range(blocks):
            total = 0
            for y in range(uintp(cuts[band]), uintp(cuts[band + 1] if any_cell else 0)):
                for x in range(uintp(cuts[block]), uintp(cuts[block + 1])):
                    total += plane[y, x]
            out[block * blocks + band] = total * _UNIT * weights[block, band]
