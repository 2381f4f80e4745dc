"""From the turn and speed that an agent wants to an action of either kind."""

import math

import numpy as np

from snake_agents.core.planner import Planner
from snake_env.compiler.jit import inlined
from snake_env.pursuit.board import TANK_SPEED, TANK_TURN, Board

_GOLDEN = (5**0.5 - 1) / 2


@inlined
def steer(board: Board, turn: float, speed: float, continuous: np.ndarray) -> int:
    """Fills in the continuous action, and returns the discrete one.

    A discrete tank makes a gentle turn by turning on that share of its steps.
    """
    share, laps = min(max(turn / TANK_TURN, -1.0), 1.0), board.state.steps * _GOLDEN
    continuous[0], continuous[1] = share, speed / TANK_SPEED
    return (1 + (share > 0)) * (abs(share) > laps - math.floor(laps))


class TankPlanner(Planner):
    """A planner that decides with `steer`, into the `continuous_action` of its memory."""

    def as_actions(self, decided: np.ndarray) -> np.ndarray:
        if self.batch.is_discrete:
            return decided
        return self.planner_state.memory.continuous_action.copy()
