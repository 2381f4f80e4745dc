"""What a player can see of an arena."""

from typing import NamedTuple

import numpy as np

from snake_env.arena.board import Board, Params
from snake_env.views.lazy import Index, lazy_array, lazy_tuple
from snake_env.views.view import MultiplayerView, text_map


class Snake(NamedTuple):
    """One snake of the arena, as it is now."""

    #: (x, y) of each bone, head first; off the field none, but the asked snake keeps its head.
    bones: np.ndarray
    #: Radians, clockwise from the x axis.
    angle: float
    alive: bool
    score: int


class ArenaView(MultiplayerView):
    """A live, read-only view. x runs right and y down; `str` gives a rough map."""

    _arrays: Board
    _params: Params

    @property
    def bone_radius(self) -> float:
        """The radius of bones, heads and pellets."""
        return self._params.radius

    @property
    def food(self) -> np.ndarray:
        """(x, y) of each pellet."""
        return lazy_array(_coordinate, self._arrays.pellets, (self._params.food, 2))

    @property
    def snakes(self) -> tuple[Snake, ...]:
        """Every snake, by seat."""
        return lazy_tuple(_snake, self, len(self._params.built_in))

    @property
    def you(self) -> Snake:
        """The snake that is asked for a move."""
        return _snake(self, self.seat)

    def is_on_field(self) -> bool:
        return bool(self._arrays.snakes["alive"][self._params.player])

    def __str__(self) -> str:
        layers = [(self.food, "*"), *((snake.bones, "o") for snake in self.snakes)]
        layers += [(snake.bones[:1], str(seat % 10)) for seat, snake in enumerate(self.snakes)]
        return text_map(self.size, layers)


def _snake(view: ArenaView, seat: int) -> Snake:
    snake = view._arrays.snakes[seat]
    length = max(int(snake["length"]), int(view._is_asked and seat == view.seat))
    bones = lazy_array(_bone, (view._arrays.bones, int(snake["head"])), (length, 2))
    return Snake(bones, float(snake["angle"]), bool(snake["alive"]), int(snake["score"]))


def _bone(source: tuple[np.ndarray, int], place: Index, axis: Index) -> np.ndarray:
    bones, head = source
    return _coordinate(bones, head - place, axis)


def _coordinate(things: np.ndarray, index: Index, axis: Index) -> np.ndarray:
    return things["x"][index] * (1 - axis) + things["y"][index] * axis
