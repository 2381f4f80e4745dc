"""A policy that was exported as plain weights. It plays in NumPy alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
from gymnasium import spaces

from snake_agents.base.net import Net
from snake_agents.base.players import OutputKind, Question

ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "relu": lambda units: units.clip(0),
    "tanh": np.tanh,
}


@dataclass(frozen=True)
class DenseForm:
    """How a net is to be read. A net's file keeps this as `form`."""

    #: Of an observation, after the wrappers. It is empty for a number, which goes in one-hot.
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
    has_memory = False

    def __init__(self, net: Net, form: DenseForm, action_space: spaces.Space) -> None:
        self._sizes, self._form, self._action_space = net.sizes, form, action_space
        self.uses_masks = form.uses_masks
        # In float64, so that BLAS's rounding, which varies with the batch, decides no move.
        self._layers = [(it[:, :-1].T.astype(float), it[:, -1]) for it in net.layers()]

    def fits(self, seen: spaces.Space | None) -> bool:
        is_continuous = isinstance(self._action_space, spaces.Box)
        return (
            seen is not None
            and seen.shape == tuple(self._form.shape)
            and is_continuous == (self._form.outputs == "actions")
            and [spaces.flatdim(seen), spaces.flatdim(self._action_space)]
            == self._sizes[[0, -1]].tolist()
        )

    def act(self, question: Question) -> tuple[np.ndarray, Sequence[np.ndarray]]:
        kind, outputs = self.outputs(question)
        return (outputs.astype(np.float32) if kind == "actions" else outputs.argmax(axis=1)), ()

    def outputs(self, question: Question) -> tuple[OutputKind, np.ndarray]:
        form, rows = self._form, question.observations
        if form.shape:
            units = rows.reshape(len(rows), self._sizes[0]) / np.float64(form.divisor)
        else:
            units = rows[:, None] == np.arange(self._sizes[0])
        for place, (weights, biases) in enumerate(self._layers):
            units = (ACTIVATIONS[form.activation](units) if place else units) @ weights + biases
        if form.outputs == "actions":
            assert isinstance(self._action_space, spaces.Box)
            low, high = self._action_space.low, self._action_space.high
            squashed = low + (np.tanh(units) + 1) / 2 * (high - low)
            units = (squashed if form.squashes else units).clip(low, high)
        elif question.masks is not None:
            units = np.where(question.masks, units, -np.inf)
        return form.outputs, units
