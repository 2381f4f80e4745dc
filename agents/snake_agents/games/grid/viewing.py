"""The grid game at the keyboard, and where its snake crashes."""

from collections.abc import Sequence

import numpy as np

from snake_agents.core.keys import TURNS, HeadingKeys
from snake_agents.core.overlay import Overlay, Position
from snake_env.grid.level import STEPS
from snake_env.grid.view import GridView
from snake_env.views.view import View


class GridKeys(HeadingKeys):
    def heading(self, view: View, seat: int) -> int:
        assert isinstance(view, GridView)
        return view.heading


class GridOverlay(Overlay[GridView]):
    def crash_site(
        self, before: GridView, after: GridView, seat: int, move: int | None, moves: Sequence[str]
    ) -> list[Position]:
        """The cell that it ran into, or the edge of the board."""
        if move is None or after.cause not in ("wall", "self"):
            return [after.head]
        heading = before.heading
        if "forward" in moves:
            heading = (heading + TURNS[moves[move]]) % 4
        elif before.length == 1 or move != heading ^ 2:
            heading = move
        cell = np.add(before.head, STEPS[heading])
        return [cell % before.size if before.wrap else cell.clip(-0.3, np.add(before.size, -0.7))]
