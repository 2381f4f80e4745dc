"""What a player can see of a colony board."""

from typing import NamedTuple

import numpy as np

from snake_env.colony.board import (
    BODY,
    CAUSES,
    FOOD,
    HEAD,
    SIGHT,
    STEPS,
    WALL,
    offset,
)
from snake_env.engine.game import read_only
from snake_env.engine.view import TimedView


class Snake(NamedTuple):
    id: int
    colony: int
    #: (row, column) of each cell, head first. Stacked cells repeat their square.
    body: tuple[tuple[int, int], ...]
    #: Ticks since it last ate or lost a cell.
    hunger: int
    score: int


class ColonyView(TimedView):
    """A live, read-only view. Positions are (row, column), from 0; `str` gives a map."""

    __slots__ = ()
    _causes = CAUSES

    def _field(self, frame: np.ndarray) -> np.ndarray:
        return frame.reshape(-1, self._params.stride)[SIGHT:-SIGHT, SIGHT:-SIGHT]

    @property
    def cells(self) -> np.ndarray:
        """What a snake sees in each cell."""
        return read_only(self._field(self._board().cells).copy())

    @property
    def walls(self) -> np.ndarray:
        return read_only(self.cells == WALL)

    @property
    def food(self) -> np.ndarray:
        return read_only(np.argwhere(self.cells == FOOD))

    @property
    def owners(self) -> np.ndarray:
        """The colony on each cell, or -1."""
        return read_only(np.where(self.cells < WALL, self._field(self._board().marks) >> 2, -1))

    @property
    def links(self) -> np.ndarray:
        """For a body cell, the step (down, right) toward its head; for a head, its last step."""
        return read_only(STEPS.take(self._field(self._board().marks) & 3, axis=0))

    @property
    def colony_cells(self) -> tuple[int, ...]:
        return tuple(self._board().colonies["cells"].tolist())

    @property
    def snakes(self) -> tuple[Snake, ...]:
        """The living, oldest first. In a Gymnasium env the learner has the id 0."""
        board, stride = self._board(), self._params.stride
        marks, steps = board.marks.data, [offset(stride, heading) for heading in range(4)]
        snakes = []
        for record in board.snakes[board.roster[: board.state["listed"]]].tolist():
            number, head, tail, length, score, colony, stacked, hunger, *_ = record
            if not length:
                continue
            cells = [tail] * (stacked + 1)
            while cells[-1] != head:
                cells.append(cells[-1] + steps[marks[cells[-1]] & 3])
            body = tuple((cell // stride - SIGHT, cell % stride - SIGHT) for cell in cells[::-1])
            snakes.append(Snake(number, colony, body, hunger, score))
        return tuple(snakes)

    def __str__(self) -> str:
        cells, letters = self.cells, np.array(list("abcdefghijklmnopqrstuvwxyz"))[self.owners % 26]
        kinds = [cells == kind for kind in (WALL, FOOD, BODY, HEAD)]
        symbols = np.select(kinds, ["#", "*", letters, np.strings.upper(letters)], ".")
        return "\n".join(map("".join, symbols.tolist()))
