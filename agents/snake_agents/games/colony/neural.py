"""The small net, with the targets of the original colony bot."""

from pathlib import Path

import numpy as np

from snake_agents.general.neural import Neural
from snake_agents.general.neural_kernels import Turn

ATE, MOVED, LOST_A_CELL, STUCK, STUCK_WITH_ONE_CELL = 0.99, 0.5, 0.2, 0.1, 0.01


class ColonyNeural(Neural):
    """One small net for the whole colony, which learns as it plays."""

    weights_file = Path(__file__).with_name("neural.npz")

    def targets(self, turn: Turn, rewards: np.ndarray) -> np.ndarray:
        """Targets from what happened to each snake, since a reward does not show a stuck one."""
        batch = self.batch
        was_reset = batch.reset_counts[turn.roster.boards] != turn.reset_counts
        turn.counted[was_reset] = False
        slots = batch.boards.snakes.shape[1]
        snakes = batch.boards.snakes.take(turn.roster.boards * slots + turn.roster.slots)
        stuck = np.where(snakes["length"] + snakes["lost"] > 1, STUCK, STUCK_WITH_ONE_CELL)
        moved = np.where(snakes["ate"], ATE, np.where(snakes["lost"], LOST_A_CELL, MOVED))
        return np.where(snakes["stuck"], stuck, moved)
