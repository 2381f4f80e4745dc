"""Draws the actions of a rollout, and writes what the net made of each step in the buffer."""

import numpy as np
import torch
from gymnasium import spaces
from numpy import float32
from stable_baselines3.common.buffers import RolloutBuffer

from snake_agents.training.fast import losses as losses
from snake_agents.training.fast.nets import ACTOR, CRITIC, Network, Pass


class Sampler:
    """It works on the envs of one of its `passes` at a time. Different passes may run at once."""

    def __init__(self, net: Network, buffer: RolloutBuffer, masks: np.ndarray) -> None:
        self.net, self.buffer, self.passes = net, buffer, net.passes(buffer.n_envs, False)
        steps = buffer.buffer_size, buffer.n_envs
        #: By step and env. Fill in a step's before it is played.
        self.masks = masks.reshape(*steps, -1)
        draw = torch.rand if isinstance(buffer.action_space, spaces.Discrete) else torch.randn
        self._noise = draw(buffer.actions.shape, dtype=torch.float32).numpy()
        #: As they were drawn, by step and env.
        self.actions = np.empty_like(self._noise)
        #: The net's inputs by step and env, if they are not just the observations.
        self._features: np.ndarray | None = None
        #: The observations that they came from, by which to tell if a callback changes those.
        self._seen: np.ndarray | None = None

    def keep_features(self, with_observations: bool) -> None:
        """Keep the net's inputs for the update. The buffer can then go without the observations."""
        observations = self.buffer.observations
        width = self.net.inputs(observations[0, :1]).size
        self._features = np.empty((*observations.shape[:2], width), float32)
        self._seen = np.empty_like(observations) if with_observations else None

    def kept_features(self) -> np.ndarray | None:
        """A row for each step of each env; None if none were kept, or the observations changed."""
        is_stale = self._seen is not None and not np.array_equal(
            self._seen, self.buffer.observations
        )
        if self._features is None or is_stale:
            return None
        return self._features.reshape(-1, self._features.shape[-1])

    def act(self, part: Pass, step: int, observations: np.ndarray, log_std: np.ndarray) -> None:
        """Draw the actions of the part's envs. The buffer must hold the step's `episode_starts`."""
        buffer, span = self.buffer, part.span
        seen = observations.reshape(-1, *buffer.observations.shape[2:])
        if self._features is None:
            buffer.observations[step, span] = seen
            inputs = self.net.inputs(buffer.observations[step, span])
        else:
            inputs = self._features[step, span] = self.net.inputs(seen)
            if self._seen is not None:
                buffer.observations[step, span] = self._seen[step, span] = seen
        scores = part.forward(inputs, ACTOR)
        values = scores if self.net.towers == 1 else part.forward(inputs, CRITIC)
        buffer.values[step, span] = values[:, -1]
        drawn, log_probs = self.actions[step], buffer.log_probs[step]
        masks, noise = self.masks[step], self._noise[step]
        losses.sample_actions(scores, log_std, masks, noise, drawn, log_probs, span.start)
        buffer.actions[step, span] = drawn[span]

    def taken(self, step: int, span: slice) -> np.ndarray:
        """The actions as the envs take them."""
        space, drawn = self.buffer.action_space, self.actions[step, span]
        if isinstance(space, spaces.Box):
            return drawn.reshape(-1, *space.shape).clip(space.low, space.high)
        return drawn[:, 0].astype(np.int64)

    def next_values(self, part: Pass, observations: np.ndarray, dones: np.ndarray) -> np.ndarray:
        """The values of what the part's envs show after the last step, which ended the `dones`."""
        return self._values(part, observations)

    def last_values(self, step: int, envs: np.ndarray, observations: np.ndarray) -> np.ndarray:
        """The values of the last observations of episodes that were cut short on this step."""
        passes = self.net.passes(len(envs), False)
        return np.concatenate([self._values(part, observations[part.span]) for part in passes])

    def _values(self, part: Pass, observations: np.ndarray) -> np.ndarray:
        return part.forward(self.net.inputs(observations), CRITIC)[:, -1]

    def more_locals(self, step: int) -> dict[str, object]:
        """What else callbacks see of a step."""
        return {}
