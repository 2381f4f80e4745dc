"""What the arena's planners share."""

from typing import Any

import numpy as np
from gymnasium import spaces

from snake_agents.planner import Planner
from snake_env.arena.board import TURNS


class Pilot(Planner):
    """Decides on forward, left or right, and gives that in the env's kind of action."""

    def act(self, observations: Any, count: int) -> np.ndarray:
        actions = super().act(observations, count)
        if isinstance(self.batch.game.action_space, spaces.Box):
            return TURNS[actions, None].astype(np.float32)
        return actions
