"""What a player can see of a pursuit."""

from typing import NamedTuple

import numpy as np

from snake_env.engine.game import read_only
from snake_env.engine.view import TimedView, text_map
from snake_env.pursuit.board import CAUSES
from snake_env.pursuit.config import MOODS

_MOODS = np.array(list(MOODS))


class Entities(NamedTuple):
    #: (x, y) of each.
    positions: np.ndarray
    #: Radians, clockwise from the x axis.
    angles: np.ndarray
    speeds: np.ndarray
    moods: np.ndarray


class PursuitView(TimedView):
    """A live, read-only view. x runs right and y down; `str` gives a rough map."""

    __slots__ = ()
    _causes = CAUSES

    def _entities(self, part: slice) -> Entities:
        it = self._board().entities[part]
        columns = (
            np.column_stack([it["x"], it["y"]]),
            it["angle"],
            it["speed"],
            _MOODS[it["mood"]],
        )
        return Entities._make(read_only(column.copy()) for column in columns)

    @property
    def tanks(self) -> Entities:
        return self._entities(slice(len(self._params.built_in)))

    @property
    def mice(self) -> Entities:
        return self._entities(slice(len(self._params.built_in), None))

    @property
    def scores(self) -> tuple[int, ...]:
        return tuple(self._board().entities["score"][: len(self._params.built_in)].tolist())

    def __str__(self) -> str:
        tanks = [(point[None], str(seat % 10)) for seat, point in enumerate(self.tanks.positions)]
        return text_map(self.size, [(self.mice.positions, "m"), *tanks])
