"""What a player can see of an arena."""

from typing import NamedTuple

import numpy as np

from snake_env.arena.board import CAUSES, first_pellet, head_of
from snake_env.engine.game import read_only
from snake_env.engine.view import TimedView, text_map


class Snake(NamedTuple):
    #: (x, y) of each bone, head first; none while it is off the field.
    bones: np.ndarray
    #: Radians, clockwise from the x axis.
    angle: float
    alive: bool
    score: int


class ArenaView(TimedView):
    """A live, read-only view. x runs right and y down; `str` gives a rough map."""

    __slots__ = ()
    _causes = CAUSES

    def _points(self, indices: np.ndarray) -> np.ndarray:
        things = self._board().things.take(indices)
        return read_only(np.column_stack([things["x"], things["y"]]))

    @property
    def bone_radius(self) -> float:
        return self._params.radius

    @property
    def food(self) -> np.ndarray:
        return self._points(first_pellet(self._params) + np.arange(self._params.food))

    @property
    def snakes(self) -> tuple[Snake, ...]:
        """By seat."""
        snakes, records, ring = [], self._board().snakes, self._params.max_length - 1
        fields = (
            records[name].tolist() for name in ("length", "newest", "angle", "alive", "score")
        )
        for seat, (length, newest, *rest) in enumerate(zip(*fields, strict=True)):
            slots = 1 + (newest + 1 - np.arange(length)) % ring
            slots[:1] = 0
            snakes.append(Snake(self._points(head_of(self._params, seat) + slots), *rest))
        return tuple(snakes)

    def __str__(self) -> str:
        layers = [(self.food, "*"), *((snake.bones, "o") for snake in self.snakes)]
        layers += [(snake.bones[:1], str(seat % 10)) for seat, snake in enumerate(self.snakes)]
        return text_map(self.size, layers)
