"""The pursuit's shipped policies."""

from pathlib import Path

from snake_agents.general.neural import Neural
from snake_agents.policies.shipped import Policy


class PursuitPolicy(Policy):
    """A small policy trained with PPO. Its move is the largest output of its net."""

    weights_file = Path(__file__).with_name("ppo.npz")


class PursuitNeural(Neural):
    """A small logistic net, with weights that it has learnt."""

    weights_file = Path(__file__).with_name("neural.npz")
