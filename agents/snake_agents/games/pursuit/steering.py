"""From the turn and speed that an agent wants to an action of the env's kind."""

import numpy as np

from snake_env.engine.batch import Batch
from snake_env.pursuit.board import TANK_SPEED, TANK_TURN

_GOLDEN = (5**0.5 - 1) / 2


def actions_for(batch: Batch, turns: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    """A discrete tank makes a gentle turn by turning on that share of its steps."""
    shares = (turns / TANK_TURN).clip(-1, 1)
    if not batch.is_discrete:
        return np.column_stack([shares, speeds / TANK_SPEED]).astype(np.float32)
    is_due = np.abs(shares) > batch.world.boards.state["steps"] * _GOLDEN % 1
    return is_due * (1 + (shares > 0))
