"""Copies of a policy that play while it trains on."""

import copy

import torch
from stable_baselines3.common.policies import BasePolicy

from snake_agents.policies.trained import Actor
from snake_agents.storage.sb3.dense import quickest_actor

Weights = dict[str, torch.Tensor]


class Freezer:
    """Makes actors from a policy's weights. Make it before training, while torch can copy it."""

    def __init__(self, policy: BasePolicy) -> None:
        self._twin = copy.deepcopy(policy)

    def actor(self, weights: Weights) -> Actor:
        twin = copy.deepcopy(self._twin)
        twin.load_state_dict(weights)
        return quickest_actor(twin)
