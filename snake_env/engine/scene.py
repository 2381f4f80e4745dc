"""A picture as a list of round shapes, which can be painted at any size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

Points = Sequence[Sequence[float]] | Sequence[np.ndarray] | np.ndarray
#: The columns of a shape. It is all within `RADIUS` of a line, or of a box, between two points.
X1, Y1, X2, Y2, RADIUS, RED, GREEN, BLUE, OPACITY, IS_BOX = range(10)

BACKGROUND, FIELD, CHEQUER = (17, 21, 28), (28, 34, 45), (33, 40, 52)
WALL, TEXT, WHITE = (112, 122, 140), (226, 231, 238), (255, 255, 255)
# Okabe and Ito's palette, lightened for a dark field. It stays distinct under the common kinds of
# colour blindness.
FOOD = (240, 165, 20)
PLAYERS = np.array(
    [
        (110, 200, 250),
        (0, 178, 130),
        (214, 131, 177),
        (235, 235, 235),
        (240, 228, 66),
        (40, 120, 220),
        (225, 100, 30),
    ]
)


class Words(NamedTuple):
    """A piece of the status line, or a label, in one colour."""

    text: str
    colour: tuple[int, ...] = TEXT


@dataclass
class Scene:
    """Points are (x, y) in the game's own units, with y down. Later shapes cover earlier ones."""

    #: The field's width and height.
    size: tuple[float, float]
    #: The pixels that the field is fitted into, at the usual size.
    room: tuple[int, int]
    status: list[Words]
    chequered: bool = False
    #: Room round the field, for things that are drawn larger than they are.
    margin: float = 0
    shapes: list[np.ndarray] = field(default_factory=list)
    labels: list[tuple[Sequence[float] | np.ndarray, Words]] = field(default_factory=list)
    below: "Scene | None" = None

    @classmethod
    def fitted(
        cls, size: tuple[float, float], pixels: int, status: list[Words], margin: float = 0
    ) -> Self:
        """For a field of this height and width, whose longer side gets these pixels."""
        height, width = (
            max(round(pixels * (side + 2 * margin) / (max(size) + 2 * margin)), 1) for side in size
        )
        return cls((size[1], size[0]), (width, height), status, margin=margin)

    @property
    def extent(self) -> tuple[float, float]:
        return self.size[0] + 2 * self.margin, self.size[1] + 2 * self.margin

    @property
    def pixel(self) -> float:
        """The width of a pixel at the usual size."""
        return self.extent[0] / self.room[0]

    def floor(self) -> "Scene":
        """A layer under this one."""
        self.below = self.below or Scene(self.size, self.room, [])
        return self.below

    def lines(
        self,
        starts: Points,
        ends: ArrayLike,
        radius: ArrayLike,
        colour: ArrayLike,
        opacity: ArrayLike = 1,
        box: bool = False,
    ) -> None:
        """Lines with round ends. All but `starts` can be one value, or one for each."""
        shapes = np.empty((len(starts), IS_BOX + 1), np.float32)
        if len(starts):
            shapes[:, :X2], shapes[:, X2:RADIUS], shapes[:, RADIUS] = starts, ends, radius
            shapes[:, RED:OPACITY], shapes[:, OPACITY], shapes[:, IS_BOX] = colour, opacity, box
            self.shapes.append(shapes)

    def path(
        self, points: Points, radius: ArrayLike, colour: ArrayLike, opacity: ArrayLike = 1
    ) -> None:
        """A line through these points, in their order."""
        self.lines(points[:-1], points[1:], radius, colour, opacity)

    def discs(
        self, centres: Points, radius: ArrayLike, colour: ArrayLike, opacity: ArrayLike = 1
    ) -> None:
        """Filled circles. A colour is (red, green, blue), each from 0 to 255."""
        self.lines(centres, centres, radius, colour, opacity, box=True)

    def ring(
        self,
        centre: ArrayLike,
        radius: float,
        width: float,
        colour: ArrayLike,
        opacity: ArrayLike = 1,
    ) -> None:
        """The outline of a circle."""
        angles = np.linspace(0, 2 * np.pi, 33)
        self.path(centre + radius * directions(angles), width / 2, colour, opacity)

    def rim(self) -> None:
        """A thin wall round the field."""
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * self.extent
        self.path(corners - self.margin, 2 * self.pixel, WALL)

    def tiles(self, centres: np.ndarray, colour: ArrayLike, opacity: ArrayLike = 1) -> None:
        """Squares with round corners that nearly fill a cell."""
        self.lines(centres - 0.34, centres + 0.34, 0.13, colour, opacity, box=True)

    def snake(
        self,
        body: np.ndarray,
        radius: float,
        colour: ArrayLike,
        shades: np.ndarray,
        ahead: ArrayLike,
    ) -> None:
        """A snake on a grid. `body` has its points, head first; `shades` a colour for each link."""
        links = body[:-1] - body[1:]
        if (crosses := np.abs(links).max(axis=1) > 1).any():  # an edge: it shows on both sides
            links[crosses] = -np.sign(links[crosses])
            self.lines(body[:-1][crosses], (body[:-1] - links)[crosses], radius, shades[crosses])
        self.lines(body[:0:-1], (body[1:] + links)[::-1], radius, shades[::-1])
        self.discs(body[:1], radius + 0.03, colour)
        self.eyes(body[:1], np.array([ahead]), radius + 0.03)

    def eyes(self, centres: np.ndarray, ahead: np.ndarray, radius: float) -> None:
        """Eyes for heads of this radius. `ahead` holds the unit vector along which each looks."""
        forward, aside = radius * ahead, radius * ahead[:, ::-1] * (-0.45, 0.45)
        for reach, size, colour in ((0.26, 0.33, WHITE), (0.37, 0.18, BACKGROUND)):
            middle = centres + reach * forward
            self.discs(np.concatenate([middle + aside, middle - aside]), size * radius, colour)


def directions(angles: ArrayLike) -> np.ndarray:
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def centres_of(cells: ArrayLike) -> np.ndarray:
    """From (row, column) pairs to the points in their middles."""
    return np.reshape(cells, (-1, 2))[:, ::-1] + 0.5


def colour_of(players: Sequence[int] | np.ndarray | int) -> np.ndarray:
    """The colour of each of these seats."""
    return PLAYERS.take(players, axis=0, mode="wrap")


def faded(colour: ArrayLike, shares: ArrayLike) -> np.ndarray:
    """The colour, moved toward the background by each of these shares."""
    return colour + np.multiply.outer(shares, np.ones(3)) * (np.array(BACKGROUND) - colour)


def scores_line(title: str, scores: Iterable[int], cause: str | None) -> list[Words]:
    """Each player's score in its colour, as far as the colours last."""
    each = zip(scores, PLAYERS.tolist(), strict=False)
    return [
        Words(title),
        *(Words(str(score), tuple(rgb)) for score, rgb in each),
        Words(cause or ""),
    ]
