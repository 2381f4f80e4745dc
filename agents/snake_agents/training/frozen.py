"""Copies of a policy that play while it trains on."""

import copy

import torch
from stable_baselines3.common.policies import BasePolicy

from snake_agents.base.dense import DenseActor
from snake_agents.base.players import Actor
from snake_agents.base.sb3_actor import Sb3Actor
from snake_agents.training.to_dense import dense_of
from snake_env.engine import checks

Weights = dict[str, torch.Tensor]


class Freezer:
    """Make it before training begins: torch cannot copy a policy that holds an update's graph."""

    def __init__(self, policy: BasePolicy) -> None:
        self._twin = copy.deepcopy(policy)

    def actor(self, weights: Weights) -> Actor:
        """A dense net plays in NumPy, which is several times quicker than SB3 on few rows."""
        self._twin.load_state_dict(weights)
        try:
            return DenseActor(*dense_of(self._twin), self._twin.action_space)
        except checks.BadValue:
            return Sb3Actor(copy.deepcopy(self._twin))
