"""Where the arena's snakes are in its picture."""

import numpy as np
from numpy.typing import ArrayLike

from snake_agents.base.overlay import Overlay
from snake_env.arena.view import ArenaView
from snake_env.engine.game import Game
from snake_env.engine.scene import directions


class ArenaOverlay(Overlay[ArenaView]):
    def heads(self, view: ArenaView, seat: int) -> list[ArrayLike]:
        return list(view.snakes[seat].bones[:1])

    def crash_site(
        self, before: ArenaView, after: ArenaView, seat: int, action: np.ndarray, game: Game
    ) -> list[ArrayLike]:
        """Just ahead of where its head was: by now it may have come back somewhere else."""
        snake = before.snakes[seat]
        return list(snake.bones[:1] + before.bone_radius * directions(snake.angle))
