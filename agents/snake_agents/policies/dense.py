"""A policy that was exported as plain weights. It plays without torch."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
from gymnasium import spaces

from snake_agents.policies.frozen_net import FrozenNet, forward_rows, rows_kernel
from snake_agents.policies.net import RELU, TANH, Net
from snake_agents.policies.trained import Actor, ActorInput, OutputKind

ACTIVATIONS = {"relu": RELU, "tanh": TANH}


@dataclass(frozen=True)
class DenseForm:
    """What a net's inputs and outputs mean. A net's file stores this as `form`."""

    #: The observation's shape after the wrappers; empty for a number, which goes in one-hot.
    shape: Sequence[int]
    #: 255 for an image, and otherwise 1.
    divisor: float
    activation: str
    outputs: OutputKind
    uses_masks: bool
    #: Whether continuous actions go through tanh and are scaled to their bounds, or are clipped.
    squashes: bool

    def __post_init__(self) -> None:
        is_known = self.activation in ACTIVATIONS and self.outputs in get_args(OutputKind)
        if not is_known or self.divisor not in (1, 255) or not isinstance(self.shape, Sequence):
            raise ValueError(f"this version cannot play {self}")


class DenseActor:
    """An `Actor` that runs a `Net`."""

    has_memory = False
    #: A net holds only the mean of continuous actions. This actor, if any, knows their spread too.
    sampler: Actor | None = None

    def __init__(self, net: Net, form: DenseForm, action_space: spaces.Space) -> None:
        self.net, self.form, self._action_space = net, form, action_space
        self.uses_masks = form.uses_masks
        rows_kernel()

    @functools.cached_property
    def frozen(self) -> FrozenNet:
        return FrozenNet.of(self.net, ACTIVATIONS[self.form.activation])

    @property
    def can_sample(self) -> bool:
        return self.form.outputs == "logits" or self.sampler is not None

    def fits(self, seen: spaces.Space | None) -> bool:
        """Whether the net suits this observation space and the game's actions."""
        is_continuous = isinstance(self._action_space, spaces.Box)
        return (
            seen is not None
            and seen.shape == tuple(self.form.shape)
            and is_continuous == (self.form.outputs == "actions")
            and [spaces.flatdim(seen), spaces.flatdim(self._action_space)]
            == self.net.sizes[[0, -1]].tolist()
        )

    def act(self, actor_input: ActorInput) -> tuple[np.ndarray, Sequence[np.ndarray]]:
        if self.sampler and actor_input.noise is not None:
            return self.sampler.act(actor_input)
        kind, outputs = self.outputs(actor_input)
        actions = outputs.astype(np.float32) if kind == "actions" else actor_input.choose(outputs)
        return actions, ()

    def outputs(self, actor_input: ActorInput) -> tuple[OutputKind, np.ndarray]:
        form, rows = self.form, actor_input.observations
        if not form.shape:
            rows = rows[:, None] == np.arange(self.net.sizes[0])
        elif form.divisor != 1:
            rows = rows / np.float32(form.divisor)
        units = forward_rows(self.frozen, rows)
        if form.outputs == "actions":
            assert isinstance(self._action_space, spaces.Box)
            low, high = self._action_space.low, self._action_space.high
            squashed = low + (np.tanh(units) + 1) / 2 * (high - low)
            units = (squashed if form.squashes else units).clip(low, high)
        elif actor_input.masks is not None:
            units = np.where(actor_input.masks, units, -np.inf)
        return form.outputs, units
