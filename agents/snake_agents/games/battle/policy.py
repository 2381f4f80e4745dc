"""The battle's shipped policies."""

from pathlib import Path

import numpy as np

from snake_agents.core.keys import QUARTER_TURNS
from snake_agents.general.neural import Neural
from snake_agents.policies.shipped import Policy
from snake_env.engine.game import Game


class BattlePolicy(Policy):
    """A small policy trained with PPO by self-play: one for duels, and one for more snakes."""

    def file_for(self, game: Game) -> Path:
        return Path(__file__).with_name("duel.npz" if game.seats == 2 else "ppo.npz")

    def as_actions(self, decided: np.ndarray) -> np.ndarray:
        params = self.batch.game.params
        if not params.absolute:
            return decided
        headings = self.batch.boards.snakes["heading"][:, params.player]
        return (headings + QUARTER_TURNS[decided]) % 4


class BattleNeural(Neural):
    """A small logistic net, with weights that it has learnt."""

    weights_file = Path(__file__).with_name("neural.npz")
