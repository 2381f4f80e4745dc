"""What the window needs to know to draw over a game's picture."""

from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np

from snake_env.engine.scene import Scene, centres_of
from snake_env.views.view import View

Position = Sequence[float] | np.ndarray
Board = TypeVar("Board", bound=View)


class Overlay(Generic[Board]):
    """Tells the window where a game's players are, in the coordinates of its `board`.

    By default they are (row, column) on a chequered scene and (x, y) on any other, and the player
    is at `board.head`, if there is one.
    """

    #: The radius in pixels of the ring round the selected player, where there are several.
    ring = 14

    def points(self, scene: Scene, positions: Sequence[Position] | np.ndarray) -> np.ndarray:
        """The positions, as points of the scene."""
        pairs = np.array(positions, float).reshape(-1, 2)
        return centres_of(pairs) if scene.chequered else pairs

    def heads(self, view: Board, seat: int) -> list[Position]:
        """The position of each of the seat's players that is on the board, oldest first."""
        return [view.head] if hasattr(view, "head") and not seat else []

    def crash_site(
        self, before: Board, after: Board, seat: int, move: int | None, moves: Sequence[str]
    ) -> list[Position]:
        """Where the seat's player died: one position, or none if that is unknown.

        `move` is its last move, as an index into `moves`; None if the game chose it or it is
        continuous.
        """
        return [*self.heads(after, seat), *self.heads(before, seat)][:1]
