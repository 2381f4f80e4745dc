"""The grid's shipped policies."""

from pathlib import Path

import numpy as np

from snake_agents.core.keys import QUARTER_TURNS
from snake_agents.general.neural import Neural
from snake_agents.policies.shipped import Policy
from snake_env.engine.game import Game
from snake_env.grid.game import Grid


class GridPolicy(Policy):
    """A small policy trained with PPO: for open even boards, for random walls, or for the rest."""

    own_observation = "lookahead"

    def file_for(self, game: Game) -> Path:
        assert isinstance(game, Grid)
        if game.has_plain_lanes:
            name = "open"
        elif game.params.walls and not game.config.wrap:  # a level or a layout makes it 0
            name = "walls"
        else:
            name = "boards"
        return Path(__file__).with_name(f"{name}.npz")

    def as_actions(self, decided: np.ndarray) -> np.ndarray:
        if not self.batch.game.params.absolute:
            return decided
        return (self.batch.boards.state["heading"] + QUARTER_TURNS[decided]) % 4


class GridNeural(Neural):
    """A small logistic net, with weights for open boards and weights for those with walls."""

    @classmethod
    def file_for(cls, game: Game) -> Path:
        assert isinstance(game, Grid)
        return Path(__file__).with_name("neural-walls.npz" if game.has_walls else "neural.npz")
