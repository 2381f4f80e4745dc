"""Frames as a looping GIF.

Pillow's own `save` holds every frame in memory, and takes long to find what has changed in each.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import GifImagePlugin, Image

#: The palette's last place, which marks a pixel that stays as it was.
_UNCHANGED = 255


def save_gif(
    path: Path,
    frames: Iterable[np.ndarray],
    samples: Sequence[np.ndarray],
    milliseconds: Sequence[float],
) -> None:
    """All frames share the samples' palette: nothing flickers, and only what changes is stored."""
    palette = Image.fromarray(np.vstack(samples)).quantize(
        _UNCHANGED, Image.Quantize.MAXCOVERAGE, kmeans=1
    )
    before = None
    with path.open("wb") as file:
        for frame, duration in zip(frames, milliseconds, strict=True):
            image = Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
            colours, corner = np.asarray(image), (0, 0)
            if before is None:
                image.putpalette(bytes(palette.getpalette() or ()).ljust(3 * 256, b"\0"))
                file.writelines(GifImagePlugin.getheader(image, info={"loop": 0})[0])
            else:
                image, corner = _change(before, colours)
            file.writelines(
                GifImagePlugin.getdata(
                    image, corner, duration=duration, transparency=_UNCHANGED, disposal=1
                )
            )
            before = colours
        file.write(b";")


def _change(before: np.ndarray, after: np.ndarray) -> tuple[Image.Image, tuple[int, int]]:
    """The least box that holds all that differs, and its top left corner."""
    differs = before != after
    box = Image.fromarray(differs).getbbox() or (0, 0, 1, 1)
    return Image.fromarray(np.where(differs, after, np.uint8(_UNCHANGED))).crop(box), box[:2]
