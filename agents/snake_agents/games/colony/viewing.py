"""Where a colony's snakes are in its picture."""

import numpy as np
from numpy.typing import ArrayLike

from snake_agents.base.overlay import Overlay
from snake_env.colony.view import ColonyView
from snake_env.engine.game import Game


class ColonyOverlay(Overlay[ColonyView]):
    def heads(self, view: ColonyView, seat: int) -> list[ArrayLike]:
        return [snake.body[0] for snake in view.snakes if snake.colony == seat]

    def crash_site(
        self, before: ColonyView, after: ColonyView, seat: int, action: np.ndarray, game: Game
    ) -> list[ArrayLike]:
        """Where the colony's oldest snake, which a learner steers, was last seen."""
        return self.heads(before, seat)[:1]
