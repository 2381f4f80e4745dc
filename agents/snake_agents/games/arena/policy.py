"""The arena's shipped policies."""

from pathlib import Path

from snake_agents.general.neural import Neural
from snake_agents.policies.shipped import Policy


class ArenaPolicy(Policy):
    """A small policy trained with PPO. Its move is the largest output of its net."""

    weights_file = Path(__file__).with_name("ppo.npz")


class ArenaNeural(Neural):
    """A small logistic net, with weights that were evolved."""

    weights_file = Path(__file__).with_name("neural.npz")
