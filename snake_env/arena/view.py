"""What a player can see of an arena."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from snake_env.arena.board import CAUSES, Board, Rules, bone_of, first_pellet, head_of
from snake_env.core.game import read_only

_TEXT_COLUMNS = 60


class Snake(NamedTuple):
    #: (x, y) of each bone, head first; none while it is off the field.
    bones: np.ndarray
    #: Radians, clockwise from the x axis.
    angle: float
    alive: bool
    score: int


class ArenaView:
    """A live, read-only view. x runs right and y down; `str` gives a rough map."""

    __slots__ = ("_board", "_rules")

    def __init__(self, board: Callable[[], Board], rules: Rules) -> None:
        self._board, self._rules = board, rules

    def _points(self, indices: object) -> np.ndarray:
        things = self._board().things[np.array(indices, np.int64)]
        return read_only(np.column_stack([things["x"], things["y"]]))

    @property
    def size(self) -> tuple[float, float]:
        return self._rules.height, self._rules.width

    @property
    def bone_radius(self) -> float:
        return self._rules.radius

    @property
    def food(self) -> np.ndarray:
        return self._points(first_pellet(self._rules) + np.arange(self._rules.food))

    @property
    def snakes(self) -> tuple[Snake, ...]:
        """By seat."""
        snakes = []
        for seat, snake in enumerate(self._board().snakes.view(np.recarray)):
            bones = [bone_of(self._rules, snake, seat, place) for place in range(1, snake.length)]
            points = self._points([head_of(self._rules, seat), *bones][: snake.length])
            snakes.append(Snake(points, float(snake.angle), bool(snake.alive), int(snake.score)))
        return tuple(snakes)

    @property
    def steps(self) -> int:
        return int(self._board().state["steps"])

    @property
    def cause(self) -> str | None:
        """Why the game ended, if it has."""
        return CAUSES[self._board().state["cause"]] or None

    def __str__(self) -> str:
        unit = (
            max(self.size) / _TEXT_COLUMNS * np.array([1, 2])
        )  # letters are twice as high as wide
        shape = np.ceil(self.size[::-1] / unit).astype(int)
        symbols = np.full(shape, ".")
        layers = [(self.food, "*"), *((snake.bones, "o") for snake in self.snakes)]
        layers += [(snake.bones[:1], str(seat % 10)) for seat, snake in enumerate(self.snakes)]
        for points, symbol in layers:
            symbols[tuple(np.clip(points // unit, 0, shape - 1).astype(int).T)] = symbol
        return "\n".join(map("".join, symbols.T.tolist()))
