"""What a player can see of a board: the base of each game's view."""

import ctypes
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.error import ResetNeeded

from snake_env.views.label import label
from snake_env.views.lazy import read_only

if TYPE_CHECKING:
    from snake_env.engine.game import Game

_TEXT_COLUMNS = 60


class View:
    """A live, read-only view of one board. Its properties are the fields of `board`.

    Each property is written once, and runs both as plain Python and inside users' compiled
    functions. It reads `self._arrays`, the board, and `self._params`.
    """

    #: False where the view is for nobody in particular.
    _is_asked = True
    #: The game that can draw it.
    _game: "Game"

    def __init__(
        self, boards: Callable[[], tuple], index: int, params: Any, causes: tuple[str, ...]
    ) -> None:
        self._boards, self._index, self._params, self._causes = boards, index, params, causes

    @functools.cached_property
    def _arrays(self) -> Any:
        boards: Any = self._boards()
        return boards._make(_row_of(array, self._index) for array in boards)

    def _detach(self) -> None:
        """Forget the board's arrays, which the batch has replaced."""
        vars(self).pop("_arrays", None)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_arrays"}

    def __str__(self) -> str:
        """The public fields. A game's view may give a map instead."""
        names = (name for name in fields_of(type(self)) if not name.startswith("_"))
        return "\n".join(f"{name}: {getattr(self, name)}" for name in names)

    def __repr__(self) -> str:
        try:
            return f"<{type(self).__name__}\n{self}\n>"
        except ResetNeeded:
            return f"<{type(self).__name__}, before the first reset>"

    @property
    def cause(self) -> str | None:
        """Why the game ended, if it has."""
        return label(self._causes[self._arrays.state.cause])

    @property
    def seat(self) -> int:
        """The seat of the player that is asked for a move."""
        return 0

    def is_on_field(self) -> bool:
        """False while the asked player has no move to make, though its game may go on."""
        return True


class MultiplayerView(View):
    """The view of a game for several players. It adds the fields `size` and `steps`.

    The params must have `height` and `width`, and a board's state must have `steps`.
    """

    @property
    def seat(self) -> int:
        return self._params.player

    @property
    def size(self) -> tuple[Any, Any]:
        return self._params.height, self._params.width

    @property
    def steps(self) -> int:
        return self._arrays.state.steps


def fields_of(view_type: type[View]) -> dict[str, Callable]:
    """The function behind each property."""
    members = {name: getattr(view_type, name) for name in dir(view_type)}
    return {
        name: member.fget
        for name, member in members.items()
        if isinstance(member, property) and member.fget
    }


def _row_of(array: np.ndarray, index: int) -> object:
    if array.ndim > 1:
        return read_only(array[index])
    # A structure's fields read as Python numbers, many times faster than a NumPy record's.
    return _structure(array.dtype).from_buffer(array, index * array.itemsize)


@functools.cache
def _structure(dtype: np.dtype) -> Any:
    """A record's ctypes type. NumPy's own names no layout, which Python 3.14 warns about."""
    fields: list[tuple[str, type]] = []
    end = 0
    for name, (kind, offset, *_) in (dtype.fields or {}).items():
        fields += [("", ctypes.c_char * (offset - end)), (name, np.ctypeslib.as_ctypes_type(kind))]
        end = offset + kind.itemsize
    return type("record", (ctypes.Structure,), {"_pack_": 1, "_layout_": "ms", "_fields_": fields})


def text_map(size: tuple[float, float], layers: list[tuple[np.ndarray, str]]) -> str:
    """A rough map of a field of this height and width, from points and their symbol."""
    unit = max(size) / _TEXT_COLUMNS * np.array([1, 2])  # letters are twice as high as wide
    shape = np.ceil(size[::-1] / unit).astype(int)
    symbols = np.full(shape, ".")
    for points, symbol in layers:
        symbols[tuple(np.clip(points // unit, 0, shape - 1).astype(int).T)] = symbol
    return "\n".join(map("".join, symbols.T.tolist()))
