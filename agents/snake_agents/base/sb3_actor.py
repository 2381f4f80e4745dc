"""A Stable-Baselines3 policy behind the interface that `Player` asks."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from snake_agents.base.players import OutputKind, Question


class Sb3Actor:
    def __init__(self, model: Any) -> None:
        """`model` is an algorithm, whose own `predict` is then used, or a bare policy."""
        self.model, self.policy = model, getattr(model, "policy", model)
        self.uses_masks = "action_masks" in inspect.signature(model.predict).parameters
        self.has_memory = hasattr(self.policy, "lstm_actor")

    def act(self, question: Question) -> tuple[np.ndarray, Sequence[np.ndarray]]:
        more: dict[str, object] = {"action_masks": question.masks} if self.uses_masks else {}
        if self.has_memory:  # SB3 puts the layers first and the rows second
            memory = question.memory or self.new_memory(len(question.observations))
            more["state"] = tuple(np.ascontiguousarray(it.swapaxes(0, 1)) for it in memory)
        actions, state = self.model.predict(question.observations, deterministic=True, **more)
        return actions, [it.swapaxes(0, 1) for it in state] if self.has_memory else ()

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

    def outputs(self, question: Question) -> tuple[OutputKind, np.ndarray]:
        seen = self.policy.obs_to_tensor(question.observations)[0]
        memory = question.memory or self.new_memory(len(seen))
        with torch.no_grad():
            outputs, _ = self.forward(seen, [torch.tensor(it, device=seen.device) for it in memory])
        values = outputs.cpu().numpy()
        return self.output_kind, (
            values if question.masks is None else np.where(question.masks, values, -np.inf)
        )

    def forward(
        self, seen: torch.Tensor, memory: Sequence[torch.Tensor]
    ) -> tuple[torch.Tensor, list[torch.Tensor]]:
        """The outputs before any mask, and the new memory, in steps that torch can trace."""
        policy = self.policy
        if self.output_kind == "values":
            if hasattr(policy, "quantile_net"):
                return policy.quantile_net(seen).mean(dim=1), []
            return policy.q_net(seen), []
        if not hasattr(policy, "get_distribution"):
            return self._within_bounds(policy(seen, deterministic=True)), []
        if self.has_memory:
            state = tuple(it.transpose(0, 1).contiguous() for it in memory)
            odds, state = policy.get_distribution(seen, state, torch.zeros_like(memory[0][:, 0, 0]))
        else:
            odds, state = policy.get_distribution(seen), ()
        is_discrete = self.output_kind == "logits"
        outputs = odds.distribution.logits if is_discrete else self._within_bounds(odds.mode())
        return outputs, [it.transpose(0, 1) for it in state]

    def _within_bounds(self, actions: torch.Tensor) -> torch.Tensor:
        space = self.policy.action_space
        low, high = (torch.tensor(it, device=actions.device) for it in (space.low, space.high))
        if self.policy.squash_output:
            return low + (actions + 1) / 2 * (high - low)
        return torch.minimum(torch.maximum(actions, low), high)
