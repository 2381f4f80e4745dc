"""What a player can see of a grid board."""

from itertools import pairwise

import numpy as np

from snake_env.engine.game import read_only
from snake_env.engine.view import View
from snake_env.grid.board import CAUSES, EDGE, EMPTY, FOOD, NEVER, WALL
from snake_env.grid.level import ARROWS, STEPS, Position


class GridView(View):
    """A live, read-only view. Positions are (row, column), from 0; `str` gives level text."""

    __slots__ = ()
    _causes = CAUSES

    def _number(self, name: str) -> int:
        return int(self._board().state[name])

    def _field(self) -> np.ndarray:
        height, width = self.size
        frame = self._board().cells[: self._number("frame")].reshape(-1, self._number("stride"))
        return frame[1 : height + 1, 1 : width + 1]

    def positions(self, cells: np.ndarray) -> np.ndarray:
        """From the game's own cell numbers to an array of (row, column)."""
        return np.column_stack(np.divmod(cells, self._number("stride"))) - 1

    @property
    def size(self) -> tuple[int, int]:
        return self._number("height"), self._number("width")

    @property
    def grow(self) -> bool:
        return self._params.grow

    @property
    def wrap(self) -> bool:
        return self._params.wrap

    @property
    def walls(self) -> np.ndarray:
        """True for each wall cell."""
        return read_only(self._field() == WALL)

    @property
    def free_in(self) -> np.ndarray:
        """For each body cell, the step from now on which it is free (the tail's is 1); else 0."""
        field, before_tail = self._field(), self._number("clock") - self.length
        return read_only(np.where((field > EMPTY) & (field < EDGE), field - before_tail, 0))

    @property
    def food(self) -> tuple[Position, ...]:
        return _pairs(self.positions(np.sort(self._board().foods[: self._number("food_count")])))

    @property
    def body(self) -> tuple[Position, ...]:
        """The snake's cells, head first."""
        return _pairs(self.body_array())

    def body_array(self) -> np.ndarray:
        ticks = self._number("clock") - np.arange(self.length)
        return self.positions(self._board().body[ticks & self._number("ring_mask")])

    @property
    def head(self) -> Position:
        row, column = divmod(self._number("head"), self._number("stride"))
        return row - 1, column - 1

    @property
    def heading(self) -> int:
        """0 up, 1 right, 2 down, 3 left."""
        return self._number("heading")

    @property
    def length(self) -> int:
        return self._number("length")

    @property
    def score(self) -> int:
        return self._number("score")

    @property
    def hunger(self) -> int:
        """Steps since the last meal."""
        return self._number("hunger")

    @property
    def patience(self) -> int | None:
        patience = self._number("patience")
        return None if patience == NEVER else patience

    def links(self) -> list[int]:
        """For each body cell after the head, the heading that leads to the cell before it."""
        height, width = self.size
        # On a side of one or two cells, several headings go the same way. The last entry wins.
        headings = {
            (down % height, right % width): heading for heading, (down, right) in enumerate(STEPS)
        } | {step: heading for heading, step in enumerate(STEPS)}
        links = []
        for (row, column), (next_row, next_column) in pairwise(self.body):
            down, right = row - next_row, column - next_column
            links.append(headings.get((down, right), headings[down % height, right % width]))
        return [self.heading, *links[1:]] if links else []

    def __str__(self) -> str:
        field = self._field()
        symbols = np.where(field == WALL, "#", np.where(field == FOOD, "*", "."))
        for cell, heading in zip(self.body[1:], self.links(), strict=True):
            symbols[cell] = ARROWS[heading]
        symbols[self.head] = "H"
        return "\n".join(map("".join, symbols.tolist()))


def _pairs(positions: np.ndarray) -> tuple[Position, ...]:
    return tuple(zip(*positions.T.tolist(), strict=True))
