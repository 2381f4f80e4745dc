"""The part of a trained policy that tells what a position is worth."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from snake_agents.policies.net import Net


class Critic(NamedTuple):
    """A position's value is `scale` times the largest of the critic's outputs."""

    #: From observations, as the policy sees them, to a row of outputs for each.
    outputs: Callable[[np.ndarray], np.ndarray]
    #: The same as plain weights, if it is a dense net with the actor's inputs and activation.
    net: Net | None
    discount: float
    #: What `VecNormalize` divided the rewards by.
    scale: float
