"""What a player can see of a pursuit."""

from typing import NamedTuple

import numpy as np

from snake_env.pursuit.board import Board, Params
from snake_env.pursuit.config import MOODS
from snake_env.views.lazy import Index, lazy_array, lazy_tuple
from snake_env.views.view import MultiplayerView, text_map

_MOODS = np.array(list(MOODS))


class Entities(NamedTuple):
    """The tanks or the mice, as arrays with an entry for each."""

    #: (x, y) of each.
    positions: np.ndarray
    #: Radians, clockwise from the x axis.
    angles: np.ndarray
    speeds: np.ndarray
    moods: np.ndarray


class PursuitView(MultiplayerView):
    """A live, read-only view. x runs right and y down; `str` gives a rough map."""

    _arrays: Board
    _params: Params

    @property
    def tanks(self) -> Entities:
        """Every tank, by seat."""
        return _entities(self, 0, len(self._params.built_in))

    @property
    def mice(self) -> Entities:
        """Every mouse. One that is caught keeps its entry."""
        return _entities(self, len(self._params.built_in), self._params.mice)

    @property
    def scores(self) -> tuple[int, ...]:
        """The mice that each tank has caught, by seat."""
        return lazy_tuple(_score, self, len(self._params.built_in))

    def __str__(self) -> str:
        tanks = [(point[None], str(seat % 10)) for seat, point in enumerate(self.tanks.positions)]
        return text_map(self.size, [(self.mice.positions, "m"), *tanks])


def _entities(view: PursuitView, first: int, count: int) -> Entities:
    part = view._arrays.entities[first : first + count]
    return Entities(
        lazy_array(_coordinate, part, (count, 2)),
        lazy_array(_entry, part["angle"], (count,)),
        lazy_array(_entry, part["speed"], (count,)),
        lazy_array(_mood, part["mood"], (count,)),
    )


def _coordinate(entities: np.ndarray, place: Index, axis: Index) -> np.ndarray:
    return entities["x"][place] * (1 - axis) + entities["y"][place] * axis


def _entry(column: np.ndarray, place: Index) -> np.ndarray:
    return column[place]


def _mood(moods: np.ndarray, place: Index) -> np.ndarray:
    return _MOODS[moods[place]]


def _score(view: PursuitView, seat: int) -> int:
    return int(view._arrays.entities[seat]["score"])
