"""The grid game at the keyboard, and where its snake crashes."""

from collections.abc import Sequence

import numpy as np

from snake_agents.base.keys import Keys
from snake_agents.base.overlay import Overlay, Position
from snake_env.engine.game import ARROW_KEYS, Game
from snake_env.engine.view import View
from snake_env.grid.level import STEPS
from snake_env.grid.view import GridView

#: The relative moves, as quarter turns to the right.
_TURNS = {"forward": 0, "right": 1, "left": 3}


class GridKeys(Keys):
    """An arrow is a direction on the screen, in either action mode."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.bindings = {arrow: arrow for arrow in ARROW_KEYS}

    def move(self, view: View, seat: int) -> str:
        assert isinstance(view, GridView)
        turn = 0
        while self.queue and not turn % 2:  # keys that lead on, or into the neck, use up no step
            turn = (ARROW_KEYS.index(self.queue.popleft()) - view.heading) % 4
        turn *= turn % 2
        if "forward" in self.names:
            return next(name for name in _TURNS if _TURNS[name] == turn)
        return ARROW_KEYS[(view.heading + turn) % 4]


class GridOverlay(Overlay[GridView]):
    def crash_site(
        self, before: GridView, after: GridView, seat: int, move: int | None, moves: Sequence[str]
    ) -> list[Position]:
        """The cell that it ran into, or the edge of the board."""
        if move is None or after.cause not in ("wall", "self"):
            return [after.head]
        heading = before.heading
        if "forward" in moves:
            heading = (heading + _TURNS[moves[move]]) % 4
        elif before.length == 1 or move != heading ^ 2:
            heading = move
        cell = np.add(before.head, STEPS[heading])
        return [cell % before.size if before.wrap else cell.clip(-0.3, np.add(before.size, -0.7))]
