"""The colony's shipped policy."""

from pathlib import Path

from snake_agents.core.agent import Env, batch_of
from snake_agents.policies.dense import DenseActor, DenseForm
from snake_agents.policies.net import load_net
from snake_agents.policies.trained import PolicyAgent


class ColonyPolicy(PolicyAgent):
    """A small policy trained with PPO. Each snake's move is the largest output of its net."""

    def __init__(self, env: Env) -> None:
        net, about = load_net(Path(__file__).with_name("ppo.npz"))
        actions = batch_of(env).game.action_space
        super().__init__(env, DenseActor(net, DenseForm(**about["form"]), actions))
