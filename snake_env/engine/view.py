"""What the games' views share."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

_TEXT_COLUMNS = 60


class View:
    """A live, read-only view of what a player can see of the board that `board()` returns."""

    __slots__ = ("_board", "_params")
    _causes: ClassVar[tuple[str, ...]]

    def __init__(self, board: Callable[[], Any], params: Any) -> None:
        self._board, self._params = board, params

    @property
    def cause(self) -> str | None:
        """Why the game ended, if it has."""
        return self._causes[self._board().state["cause"]] or None


class TimedView(View):
    """For a game with `max_steps`."""

    __slots__ = ()

    @property
    def size(self) -> tuple[Any, Any]:
        return self._params.height, self._params.width

    @property
    def steps(self) -> int:
        return int(self._board().state["steps"])


def text_map(size: tuple[float, float], layers: list[tuple[np.ndarray, str]]) -> str:
    """A rough map of a field of this height and width, from points and their symbol."""
    unit = max(size) / _TEXT_COLUMNS * np.array([1, 2])  # letters are twice as high as wide
    shape = np.ceil(size[::-1] / unit).astype(int)
    symbols = np.full(shape, ".")
    for points, symbol in layers:
        symbols[tuple(np.clip(points // unit, 0, shape - 1).astype(int).T)] = symbol
    return "\n".join(map("".join, symbols.T.tolist()))
