"""What a player can see of a colony board."""

from typing import Any, NamedTuple

import numpy as np

from snake_env.colony.board import (
    BODY,
    FOOD,
    HEAD,
    SIGHT,
    STEPS,
    WALL,
    Board,
    Params,
    offset,
)
from snake_env.views.lazy import Cells, Index, lazy_array, lazy_plane, lazy_tuple, mapped
from snake_env.views.view import MultiplayerView


class Snake(NamedTuple):
    id: int
    colony: int
    #: (row, column) of each cell, head first. Stacked cells repeat their square.
    body: tuple[tuple[int, int], ...]
    #: Ticks since it last ate or lost a cell.
    hunger: int
    score: int


class ColonyView(MultiplayerView):
    """A live, read-only view. Positions are (row, column), from 0; `str` gives a map."""

    _arrays: Board
    _params: Params

    @property
    def seat(self) -> int:
        """The colony of the snake that is asked."""
        return int(self._arrays.snakes[self._params.player]["colony"])

    @property
    def you(self) -> Snake:
        """The snake that is asked."""
        return _snake(self, self._params.player)

    @property
    def cells(self) -> np.ndarray:
        """What a snake sees in each cell."""
        return lazy_plane(_content, self, self.size, self._params.stride, SIGHT)

    @property
    def walls(self) -> np.ndarray:
        return lazy_plane(_is_wall, self, self.size, self._params.stride, SIGHT)

    @property
    def food(self) -> np.ndarray:
        cells = np.flatnonzero(self._arrays.cells == FOOD)
        return lazy_array(_coordinate, (self._params.stride, cells), (len(cells), 2))

    @property
    def owners(self) -> np.ndarray:
        """The colony on each cell, or -1."""
        return lazy_plane(_owner, self, self.size, self._params.stride, SIGHT)

    def links(self) -> np.ndarray:
        """For a body cell, the step (down, right) toward its head; for a head, its last step."""
        marks = self._arrays.marks.reshape(-1, self._params.stride)[SIGHT:-SIGHT, SIGHT:-SIGHT]
        return STEPS.take(marks & 3, axis=0)

    @property
    def colony_cells(self) -> tuple[int, ...]:
        return lazy_tuple(_cells_of, self, len(self._params.built_in))

    @property
    def snakes(self) -> tuple[Snake, ...]:
        """The living, oldest first. In a Gymnasium env the learner has the id 0."""
        board, lengths = self._arrays, self._arrays.snakes["length"]
        slots = [slot for slot in board.roster[: board.state.listed] if lengths[slot]]
        return lazy_tuple(_listed_snake, (self, slots), len(slots))

    def __str__(self) -> str:
        cells, letters = self.cells, np.array(list("abcdefghijklmnopqrstuvwxyz"))[self.owners % 26]
        kinds = [cells == kind for kind in (WALL, FOOD, BODY, HEAD)]
        symbols = np.select(kinds, ["#", "*", letters, np.strings.upper(letters)], ".")
        return "\n".join(map("".join, symbols.tolist()))


def _content(view: ColonyView, cell: Cells) -> np.ndarray:
    return view._arrays.cells[cell]


def _is_wall(view: ColonyView, cell: Cells) -> np.ndarray:
    return view._arrays.cells[cell] == WALL


def _owner(view: ColonyView, cell: Cells) -> np.ndarray:
    return (view._arrays.cells[cell] < WALL) * ((view._arrays.marks[cell] >> 2) + 1) - 1


def _position(stride: int, cell: Any) -> tuple[int, int]:
    return cell // stride - SIGHT, cell % stride - SIGHT


def _coordinate(source: tuple[int, np.ndarray], place: Index, axis: Index) -> Index:
    row, column = _position(source[0], source[1][place])
    return row * (1 - axis) + column * axis


def _cells_of(view: ColonyView, colony: int) -> int:
    return int(view._arrays.colonies[colony]["cells"])


def _listed_snake(source: tuple[ColonyView, list[int]], place: int) -> Snake:
    return _snake(source[0], source[1][place])


def _snake(view: ColonyView, slot: int) -> Snake:
    snake, marks, stride = view._arrays.snakes[slot], view._arrays.marks, view._params.stride
    cells = [int(np.int64(snake["tail"]))] * (int(snake["stacked"]) + 1)
    for _ in range(int(snake["length"]) - len(cells)):
        cells.append(cells[-1] + offset(stride, int(marks[cells[-1]]) & 3))
    body = mapped(_position, stride, cells[::-1])
    return Snake(
        int(snake["id"]), int(snake["colony"]), body, int(snake["hunger"]), int(snake["score"])
    )
