"""Lets a policy that sees images play boards of other sizes than it trained on."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from snake_agents.policies.wrappers import is_image
from snake_agents.storage.sb3.tensors import copy_module
from snake_env.engine.game import Game


def with_sides_of(space: spaces.Space, seen: spaces.Space) -> spaces.Box | None:
    """The image space `space`, with the height and width of `seen`, which has channels first."""
    if not (is_image(space) and is_image(seen)):
        return None
    sides, are_first = seen.shape[1:], np.argmin(space.shape) == 0
    shape = (space.shape[0], *sides) if are_first else (*sides, space.shape[2])
    return spaces.Box(0, 255, shape, np.uint8)


def fitted_policy(policy: BasePolicy, game: Game, seen: spaces.Space) -> BasePolicy | None:
    """The policy, or one with its weights that takes `seen`; None if it is bound to its size."""
    extractors = [
        module for module in policy.modules() if isinstance(module, BaseFeaturesExtractor)
    ]
    fitted = [_fitted_extractor(extractor, game, seen) for extractor in extractors]
    if seen == policy.observation_space and fitted == extractors:
        return policy
    for extractor in extractors:
        if not (hasattr(extractor, "for_game") or _takes_any_size(extractor, seen)):
            return None
    copies: dict[int, Any] = {
        id(shared): shared for shared in (*policy.parameters(), policy.optimizer)
    }
    copies.update(zip(map(id, extractors), fitted, strict=True))
    twin = copy_module(policy, copies)
    twin.observation_space = seen
    return twin


def _fitted_extractor(extractor: Any, game: Game, seen: spaces.Space) -> BaseFeaturesExtractor:
    return extractor.for_game(game, seen) if hasattr(extractor, "for_game") else extractor


def _takes_any_size(extractor: BaseFeaturesExtractor, seen: spaces.Space) -> bool:
    """Whether an extractor works on `seen` and on twice its sides, as one that pools does."""
    planes, height, width = seen.shape or ()
    trial = copy_module(extractor).cpu().eval()
    try:
        with torch.no_grad():
            outputs = [
                trial(torch.zeros(1, planes, scale * height, scale * width)) for scale in (1, 2)
            ]
    except RuntimeError:
        return False
    return all(output.shape == (1, extractor.features_dim) for output in outputs)
