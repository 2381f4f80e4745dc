"""What the window needs to know to draw over a game's picture."""

from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from snake_env.engine.game import Game
from snake_env.engine.scene import Scene, centres_of
from snake_env.engine.view import View

Board = TypeVar("Board", bound=View)


class Overlay(Generic[Board]):
    """Positions are as the game's `board` gives them.

    By default they are (row, column) on a chequered scene and (x, y) on any other, and the player
    is at `board.head`, if there is one.
    """

    #: The pixels of the ring round the selected player, where there are several.
    ring = 14

    def points(self, scene: Scene, positions: ArrayLike) -> np.ndarray:
        """The positions, as points of the scene."""
        return centres_of(positions) if scene.chequered else np.reshape(positions, (-1, 2))

    def heads(self, view: Board, seat: int) -> list[ArrayLike]:
        """The position of each of the seat's players that is on the board, oldest first."""
        return [view.head] if hasattr(view, "head") and not seat else []

    def crash_site(
        self, before: Board, after: Board, seat: int, action: np.ndarray, game: Game
    ) -> list[ArrayLike]:
        """Where the seat's player died of this action: one position, or none if that is unknown."""
        return [*self.heads(after, seat), *self.heads(before, seat)][:1]
