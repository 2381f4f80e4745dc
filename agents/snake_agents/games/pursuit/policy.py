"""The pursuit's shipped policies."""

from pathlib import Path

from snake_agents.general.neural import Neural
from snake_agents.policies.shipped import Policy
from snake_env.engine.game import Game


class PursuitPolicy(Policy):
    """A small policy trained with PPO. Its move is the largest output of its net."""

    def file_for(self, game: Game) -> Path:
        return Path(__file__).with_name("ppo.npz")


class PursuitNeural(Neural):
    """A small logistic net, with weights that it has learnt."""

    @staticmethod
    def file_for(game: Game) -> Path:
        return Path(__file__).with_name("neural.npz")
