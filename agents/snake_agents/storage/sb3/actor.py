"""A Stable-Baselines3 policy behind the interface that `PolicyAgent` asks."""

import functools
import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy

from snake_agents.policies.trained import ActorInput, OutputKind


class Sb3Actor:
    def __init__(self, model: Any) -> None:
        """`model` is an algorithm, whose own `predict` is then used, or a bare policy."""
        self.model, self.policy = model, getattr(model, "policy", model)
        self.uses_masks = "action_masks" in inspect.signature(model.predict).parameters
        self.has_memory = hasattr(self.policy, "lstm_actor")

    @property
    def can_sample(self) -> bool:
        """Q-networks, and TD3's actor, have no odds."""
        actor = getattr(self.policy, "actor", None)
        return hasattr(self.policy, "get_distribution") or hasattr(actor, "get_action_dist_params")

    def act(self, actor_input: ActorInput) -> tuple[np.ndarray, Sequence[np.ndarray]]:
        if actor_input.noise is not None:  # `predict` would draw from one stream for all boards
            self.policy.set_training_mode(False)
            return self._act_by_outputs(actor_input)
        more: dict[str, object] = {"action_masks": actor_input.masks} if self.uses_masks else {}
        if self.has_memory:  # SB3 puts the layers first and the rows second
            memory = actor_input.memory or self.new_memory(len(actor_input.observations))
            more["state"] = tuple(np.ascontiguousarray(part.swapaxes(0, 1)) for part in memory)
        actions, state = self.model.predict(actor_input.observations, deterministic=True, **more)
        return actions, [part.swapaxes(0, 1) for part in state] if self.has_memory else ()

    def _act_by_outputs(self, actor_input: ActorInput) -> tuple[np.ndarray, Sequence[np.ndarray]]:
        outputs, memory = self._outputs_and_memory(actor_input)
        return (outputs if self.output_kind == "actions" else actor_input.choose(outputs)), memory

    def new_memory(self, count: int) -> list[np.ndarray]:
        """An LSTM's hidden and cell state, by row, layer and unit."""
        if not self.has_memory:
            return []
        lstm = self.policy.lstm_actor
        return [np.zeros((count, lstm.num_layers, lstm.hidden_size), np.float32) for _ in range(2)]

    @property
    def output_kind(self) -> OutputKind:
        if not isinstance(self.policy.action_space, spaces.Discrete):
            return "actions"
        return "logits" if hasattr(self.policy, "get_distribution") else "values"

    def outputs(self, actor_input: ActorInput) -> tuple[OutputKind, np.ndarray]:
        return self.output_kind, self._outputs_and_memory(actor_input)[0]

    def _outputs_and_memory(self, actor_input: ActorInput) -> tuple[np.ndarray, list[np.ndarray]]:
        seen = self.policy.obs_to_tensor(actor_input.observations)[0]
        before = actor_input.memory or self.new_memory(len(seen))
        tensor = functools.partial(torch.tensor, device=seen.device)
        noise = None if actor_input.noise is None else tensor(actor_input.noise)
        with torch.no_grad():
            outputs, after = self.forward(seen, list(map(tensor, before)), noise)
        values, *memory = (part.cpu().numpy() for part in (outputs, *after))
        allowed = (
            values if actor_input.masks is None else np.where(actor_input.masks, values, -np.inf)
        )
        return allowed, memory

    def forward(
        self, seen: torch.Tensor, memory: Sequence[torch.Tensor], noise: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, list[torch.Tensor]]:
        """The outputs before any mask, and the new memory. Torch can trace this method.

        With `noise`, continuous actions are samples.
        """
        policy = self.policy
        if self.output_kind == "values":
            if hasattr(policy, "quantile_net"):
                return policy.quantile_net(seen).mean(dim=1), []
            return policy.q_net(seen), []
        state: Sequence[torch.Tensor] = ()
        if not hasattr(policy, "get_distribution"):
            if noise is None:
                return self._within_bounds(policy(seen, deterministic=True)), []
            mean, log_std, more = policy.actor.get_action_dist_params(seen)
            distribution = policy.actor.action_dist.proba_distribution(mean, log_std, **more)
        elif self.has_memory:
            state = tuple(part.transpose(0, 1).contiguous() for part in memory)
            distribution, state = policy.get_distribution(
                seen, state, torch.zeros_like(memory[0][:, 0, 0])
            )
        else:
            distribution = policy.get_distribution(seen)
        if self.output_kind == "logits":
            outputs = distribution.distribution.logits
        elif noise is None:
            outputs = self._within_bounds(distribution.mode())
        else:
            drawn = distribution.distribution.mean + distribution.distribution.stddev * noise
            outputs = self._within_bounds(drawn.tanh() if policy.squash_output else drawn)
        return outputs, [part.transpose(0, 1) for part in state]

    def _within_bounds(self, actions: torch.Tensor) -> torch.Tensor:
        space = self.policy.action_space
        low, high = (
            torch.tensor(bound, device=actions.device) for bound in (space.low, space.high)
        )
        if self.policy.squash_output:
            return low + (actions + 1) / 2 * (high - low)
        return torch.minimum(torch.maximum(actions, low), high)


class StockActor(Sb3Actor):
    """A quicker actor for SB3's own policies. It skips `predict`, half of a move's time."""

    def __init__(self, policy: BasePolicy) -> None:
        super().__init__(policy)
        policy.set_training_mode(False)
        self._convolves = convolves(policy)

    def act(self, actor_input: ActorInput) -> tuple[np.ndarray, Sequence[np.ndarray]]:
        with without_overheads(self._convolves):
            return self._act_by_outputs(actor_input)


def convolves(policy: BasePolicy) -> bool:
    return any(isinstance(module, torch.nn.Conv2d) for module in policy.modules())


@contextmanager
def without_overheads(keeps_onednn: bool) -> Iterator[None]:
    """In this block torch checks no distributions, and uses oneDNN only if `keeps_onednn`."""
    distribution = torch.distributions.Distribution
    validates, onednn = distribution._validate_args, torch.backends.mkldnn.enabled
    distribution.set_default_validate_args(False)
    torch.backends.mkldnn.enabled = keeps_onednn  # type: ignore[assignment]
    try:
        yield
    finally:
        distribution.set_default_validate_args(validates)
        torch.backends.mkldnn.enabled = onednn
