"""What a player can see of a grid board."""

from itertools import pairwise
from typing import Any

import numpy as np

from snake_env.grid.board import EDGE, EMPTY, NEVER, NO_LEVEL, WALL, Board, Params
from snake_env.grid.level import ARROWS, STEPS, Position
from snake_env.views.lazy import Cells, Index, lazy_array, lazy_plane, mapped, ordered
from snake_env.views.view import View


class GridView(View):
    """A live, read-only view. Positions are (row, column), from 0; `str` gives level text."""

    _arrays: Board
    _params: Params

    def positions(self, cells: np.ndarray) -> np.ndarray:
        """From the game's own cell numbers to an array of (row, column)."""
        return np.column_stack(_position(self._arrays.state.stride, cells))

    @property
    def size(self) -> tuple[int, int]:
        state = self._arrays.state
        return state.height, state.width

    @property
    def grow(self) -> bool:
        return self._params.grow

    @property
    def wrap(self) -> bool:
        return self._params.wrap

    @property
    def walls(self) -> np.ndarray:
        """True for each wall cell."""
        return lazy_plane(_is_wall, self, self.size, self._arrays.state.stride, 1)

    @property
    def free_in(self) -> np.ndarray:
        """For each body cell, the step from now on which it is free (the tail's is 1); else 0."""
        return lazy_plane(_free_in, self, self.size, self._arrays.state.stride, 1)

    @property
    def food(self) -> tuple[Position, ...]:
        board = self._arrays
        return mapped(_position, board.state.stride, ordered(board.foods, board.state.food_count))

    @property
    def body(self) -> tuple[Position, ...]:
        """The snake's cells, head first."""
        state = self._arrays.state
        return mapped(_position, state.stride, lazy_array(_segment, self, (state.length,)))

    def body_array(self) -> np.ndarray:
        return self.positions(_segment(self, np.arange(self.length)))

    @property
    def head(self) -> Position:
        state = self._arrays.state
        return _position(state.stride, state.head)

    @property
    def heading(self) -> int:
        """0 up, 1 right, 2 down, 3 left."""
        return self._arrays.state.heading

    @property
    def length(self) -> int:
        return self._arrays.state.length

    @property
    def score(self) -> int:
        return self._arrays.state.score

    @property
    def hunger(self) -> int:
        """Steps since the last meal."""
        return self._arrays.state.hunger

    @property
    def patience(self) -> int | None:
        patience = self._arrays.state.patience
        return None if patience == NEVER else patience

    @property
    def level(self) -> int | None:
        """The number of a generated level."""
        level = self._arrays.state.level
        return None if level == NO_LEVEL else level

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
        symbols = np.where(self.walls, "#", ".")
        for cell in self.food:
            symbols[cell] = "*"
        for cell, heading in zip(self.body[1:], self.links(), strict=True):
            symbols[cell] = ARROWS[heading]
        symbols[self.head] = "H"
        return "\n".join(map("".join, symbols.tolist()))


def _position(stride: int, cell: Any) -> Position:
    row = cell // stride
    return row - 1, cell - row * stride - 1


def _segment(view: GridView, place: Index) -> np.ndarray:
    board = view._arrays
    return board.body[(board.state.clock - place) & board.state.ring_mask]


def _is_wall(view: GridView, cell: Cells) -> np.ndarray:
    return view._arrays.cells[cell] == WALL


def _free_in(view: GridView, cell: Cells) -> np.ndarray:
    state, content = view._arrays.state, view._arrays.cells[cell]
    return ((content > EMPTY) & (content < EDGE)) * (content - (state.clock - state.length))
