"""A run of frames as short text, which `unpack.js` reads.

A shape is two records of four 16-bit numbers: its place (x1, y1, x2, y2) and its style. Most
records have occurred before, since a snake's body stays where its head was, and are stored as the
distance back to that one. Any other is stored as its change from the same row of the frame before.
"""

import base64
import json
import math
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from snake_env.engine.scene import BLUE, GREEN, IS_BOX, OPACITY, RADIUS, RED, Scene

#: Lengths are rounded to about one part in this many of the field, a tenth of a pixel.
_RESOLUTION = 8192


class Frame(NamedTuple):
    """What one step adds to the picture, for the board or for one seat."""

    #: Tables of shapes, from the lowest layer to the highest.
    layers: Sequence[Sequence[np.ndarray]]
    #: The length that is stored as 1.
    unit: float
    #: All else, by name, as JSON can hold it.
    fields: Mapping[str, object]

    def counts(self) -> list[int]:
        """The number of shapes in each layer."""
        return [sum(map(len, layer)) for layer in self.layers]


def unit_for(scene: Scene) -> float:
    """A power of two, so that the middles of cells stay exact."""
    return 2.0 ** math.ceil(math.log2(max(scene.extent) / _RESOLUTION))


def pack(frames: Sequence[Frame]) -> str:
    """Base64 of a zlib stream: a line of JSON, then the places and the styles of all shapes."""
    counts, units = [frame.counts() for frame in frames], [frame.unit for frame in frames]
    # By column, since a field's value is most like the one before it.
    columns = {name: [frame.fields[name] for frame in frames] for name in frames[0].fields}
    text = json.dumps(columns | {"counts": counts, "unit": units}, separators=(",", ":"))
    tables = [table for frame in frames for layer in frame.layers for table in layer]
    shapes = np.concatenate([np.empty((0, IS_BOX + 1), np.float32), *tables])
    sizes = np.sum(counts, axis=1)
    to_frame_before = np.repeat([0, *sizes[:-1]], sizes)
    parts = [_pack_records(records, to_frame_before) for records in _records(shapes, units, sizes)]
    return base64.b64encode(zlib.compress(b"".join([text.encode(), b"\n", *parts]))).decode()


def _records(
    shapes: np.ndarray, units: Sequence[float], sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The places, and the styles: radius, red and green, blue and opacity, and whether a box."""
    shapes[~np.isfinite(shapes.sum(axis=1))] = 0  # wholly transparent
    shapes[:, : RADIUS + 1] /= np.repeat(units, sizes)[:, None]
    shapes[:, OPACITY] *= 255
    shapes[:, RED:] = shapes[:, RED:].clip(0, 255)
    whole = np.rint(shapes).clip(-(2**15), 2**15 - 1).astype("<i2")
    red_green = whole[:, RED] | whole[:, GREEN] << 8
    blue_opacity = whole[:, BLUE] | whole[:, OPACITY] << 8
    styles = np.column_stack([whole[:, RADIUS], red_green, blue_opacity, whole[:, IS_BOX]])
    return np.ascontiguousarray(whole[:, :RADIUS]), styles


def _pack_records(records: np.ndarray, to_frame_before: np.ndarray) -> bytes:
    """The counts of runs and of new records; the runs, as (distance, length); the changes."""
    keys, rows_before = records.view("<i8").ravel(), np.arange(len(records)) - to_frame_before
    has_frame_before = to_frame_before > 0
    is_unchanged = has_frame_before & (keys[rows_before] == keys)
    distances = np.where(is_unchanged, to_frame_before, _distances_to_repeats(keys))
    starts = np.flatnonzero(np.diff(distances, prepend=-1))
    runs = np.column_stack([distances[starts], np.diff(starts, append=len(keys))]).astype("<u4")
    new = distances == 0
    changes = records[new] - records[rows_before[new]] * has_frame_before[new, None]
    header = np.array([len(runs), len(changes)], "<u4")
    return header.tobytes() + _byte_planes(runs) + _byte_planes(changes)


def _distances_to_repeats(keys: np.ndarray) -> np.ndarray:
    """For each key, how far back it last occurred; 0 if it is new."""
    order, distances = np.argsort(keys, kind="stable"), np.zeros(len(keys), int)
    distances[order[1:]] = np.diff(order) * (np.diff(keys[order]) == 0)
    return distances


def _byte_planes(rows: np.ndarray) -> bytes:
    """The first byte of every row, then the second, and so on, which compresses better."""
    return rows.view(np.uint8).T.tobytes()
