"""Copies of a policy that play while it trains on."""

import copy

import torch
from stable_baselines3.common.policies import BasePolicy

from snake_agents.policies.trained import Actor
from snake_agents.storage.sb3.dense import quickest_actor

Weights = dict[str, torch.Tensor]


class Freezer:
    """Make it before training begins: torch cannot copy a policy that holds an update's graph."""

    def __init__(self, policy: BasePolicy) -> None:
        self._twin = copy.deepcopy(policy)

    def actor(self, weights: Weights) -> Actor:
        twin = copy.deepcopy(self._twin)
        twin.load_state_dict(weights)
        return quickest_actor(twin)
