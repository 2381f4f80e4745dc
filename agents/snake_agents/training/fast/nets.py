"""The two ways to compute an SB3 policy's net: compiled if it is dense, and otherwise by torch.

Both take arrays and give arrays. An algorithm runs a `Pass` forward, writes its loss's gradients
over the outputs, runs it backward, and has the net step.
"""

import functools
import inspect
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
import torch
from gymnasium import spaces
from numpy import float32
from stable_baselines3.common.policies import BaseModel
from stable_baselines3.common.preprocessing import is_image_space, preprocess_obs
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import nn

from snake_agents.policies.net import LINEAR, RELU, TANH
from snake_agents.training.fast import kernels as kernels
from snake_env.sb3.extractor import FIXED_VIEWS
from snake_env.support.checks import BadValue

#: The places of the towers.
ACTOR, CRITIC = 0, -1
_ACTIVATIONS = {nn.ReLU: RELU, nn.Tanh: TANH}
#: Their features depend on the observation alone, so they can be worked out once and kept.
#: Any other extractor may draw noise, or act differently in training mode.
_PURE_EXTRACTORS = (FlattenExtractor, *FIXED_VIEWS)
#: A batch is cut into a power of two of parts, each with at least these rows.
_USUAL_ROWS, _MOST_PARTS = 256, 32
#: A smaller batch is still halved if each half has this many products to make.
_LEAST_PRODUCTS = 750_000
_NOT_FINITE = "the gradient is not finite: check the observations, rewards and learning rate"


class NotFinite(BadValue, FloatingPointError):
    """The gradient overflowed or is no number. The weights are as they were before it."""


class EagerAdam(torch.optim.Adam):
    """Adam without the wrappers that make torch spend a second importing its compiler."""

    add_param_group = inspect.unwrap(torch.optim.Adam.add_param_group)
    state_dict = inspect.unwrap(torch.optim.Adam.state_dict)
    load_state_dict = inspect.unwrap(torch.optim.Adam.load_state_dict)


class Tower(NamedTuple):
    """Hidden layers, and the heads whose outputs stand side by side on top of them."""

    hidden: Sequence[nn.Module]
    heads: Sequence[nn.Module]


class Layout(NamedTuple):
    """A net as SB3 built it."""

    owner: BaseModel
    extractors: Sequence[nn.Module]
    towers: Sequence[Tower]
    #: From observations to the outputs of all towers, side by side. Only torch's way needs it.
    compute: Callable[[torch.Tensor], torch.Tensor] | None
    #: Trained with the net, but no part of it.
    log_std: nn.Parameter | None = None


class Pass(Protocol):
    """The work on one part of a batch. Different passes may run at once."""

    span: slice
    log_std_gradient: np.ndarray

    def gather(self, inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Its own inputs, `inputs[rows[span]]`. The next call may overwrite them."""

    def forward(self, inputs: np.ndarray, tower: int) -> np.ndarray:
        """A tower's outputs for its own inputs."""

    def backward(self) -> None:
        """Find the weights' gradients, once the loss's have replaced every tower's outputs."""


class Network(Protocol):
    towers: int
    #: Whether `inputs` changes nothing but the shape.
    takes_observations: bool

    def inputs(self, observations: np.ndarray) -> np.ndarray: ...

    def passes(self, count: int, learning: bool) -> Sequence[Pass]:
        """Passes whose spans cover a batch of `count` rows."""

    def step(self, count: int, max_norm: float) -> None:
        """Step the optimizer, after the learning passes for `count` have all run backward."""

    def is_current(self, optimizer: torch.optim.Optimizer) -> bool:
        """False once the model has been given other tensors, or another optimizer."""


def network_for(layout: Layout, optimizer: torch.optim.Optimizer | None) -> Network:
    """A compiled network if the net is dense, or else torch's. With no optimizer it only plays."""
    kind = DenseNetwork if can_compile(layout, optimizer) else TorchNetwork
    return kind(layout, optimizer)


def can_compile(layout: Layout, optimizer: torch.optim.Optimizer | None) -> bool:
    return _is_dense(layout) and (optimizer is None or _is_plain_adam(optimizer, layout.owner))


def _is_dense(layout: Layout) -> bool:
    """Whether all that it learns is in linear layers with ReLU or tanh between them."""
    for hidden, heads in layout.towers:
        linear = [*list(hidden)[::2], *heads]
        if len(hidden) % 2 or any(
            type(layer) is not nn.Linear or layer.bias is None for layer in linear
        ):
            return False
        if any(type(layer) not in _ACTIVATIONS for layer in list(hidden)[1::2]):
            return False
    return all(type(extractor) in _PURE_EXTRACTORS for extractor in layout.extractors) and all(
        tensor.is_cpu and tensor.dtype == torch.float32 and tensor.requires_grad
        for tensor in layout.owner.parameters()
    )


def _is_plain_adam(optimizer: torch.optim.Optimizer, owner: nn.Module) -> bool:
    group, *others = optimizer.param_groups
    return (
        type(optimizer) in (torch.optim.Adam, EagerAdam)
        and not (others or group["weight_decay"] or group["amsgrad"] or group["maximize"])
        and set(owner.parameters()) <= set(group["params"])
    )


class DenseNetwork:
    """A compiled net. Torch's weights and Adam's moments become views of its flat arrays."""

    #: How many of the first `tables` are those of LSTMs.
    gate_tables = 0

    def __init__(self, layout: Layout, optimizer: torch.optim.Optimizer | None) -> None:
        self._layout, self._optimizer, self.towers = layout, optimizer, len(layout.towers)
        space = layout.owner.observation_space
        self._only_flattens = (
            type(layout.extractors[0]) is FlattenExtractor
            and isinstance(space, spaces.Box)
            and not is_image_space(space)
        )
        self.takes_observations = self._only_flattens and space.dtype == float32
        self._tensors: list[torch.Tensor] = []
        self.tables = [self._table(tower) for tower in layout.towers]
        self.log_std_at = sum(tensor.numel() for tensor in self._tensors)
        if layout.log_std is not None:
            self._tensors.append(layout.log_std)
        self.weights = np.empty(sum(tensor.numel() for tensor in self._tensors), float32)
        for tensor, view in zip(self._tensors, self._views(self.weights), strict=True):
            tensor.data = view.copy_(tensor.data)
        self._addresses = [tensor.data_ptr() for tensor in self._tensors]
        if optimizer:
            self._share_moments(optimizer)
            self._gradient = np.zeros_like(self.weights)
            self._tensor_gradients = self._views(self._gradient)
        self._prepared = functools.lru_cache(8)(self._prepare)

    def _table(self, tower: Tower) -> np.ndarray:
        hidden, table = list(tower.hidden), []
        layers: list[tuple[Sequence, int]] = [
            ([linear], _ACTIVATIONS[type(after)])
            for linear, after in zip(hidden[::2], hidden[1::2], strict=True)
        ]
        for stacked, activation in [*layers, (tower.heads, LINEAR)]:
            at = sum(tensor.numel() for tensor in self._tensors)
            outputs = sum(len(linear.bias) for linear in stacked)
            table.append((stacked[0].in_features, outputs, at, activation))
            self._tensors += [linear.weight for linear in stacked] + [
                linear.bias for linear in stacked
            ]
        return np.array(table, np.int64)

    def _views(self, numbers: np.ndarray) -> list[torch.Tensor]:
        parts = np.split(numbers, np.cumsum([tensor.numel() for tensor in self._tensors])[:-1])
        return [
            torch.from_numpy(part.reshape(tensor.shape))
            for part, tensor in zip(parts, self._tensors, strict=True)
        ]

    def _share_moments(self, optimizer: torch.optim.Optimizer) -> None:
        self._moments = np.zeros((2, len(self.weights)), float32)
        self._steps = np.zeros(len(self._tensors), float32)
        counts = [torch.from_numpy(step.reshape(())) for step in self._steps[:, None]]
        for tensor, *views in zip(
            self._tensors, counts, *map(self._views, self._moments), strict=True
        ):
            state = optimizer.state[tensor]
            for name, view in zip(("step", "exp_avg", "exp_avg_sq"), views, strict=True):
                state[name] = view.copy_(state[name]) if name in state else view
        self._first_state = optimizer.state[self._tensors[0]]

    def is_current(self, optimizer: torch.optim.Optimizer) -> bool:
        return (
            optimizer.state.get(self._tensors[0]) is self._first_state
            and [tensor.requires_grad and tensor.data_ptr() for tensor in self._tensors]
            == self._addresses
        )

    def inputs(self, observations: np.ndarray) -> np.ndarray:
        if not self._only_flattens:
            owner = self._layout.owner
            seen = preprocess_obs(
                torch.as_tensor(observations), owner.observation_space, owner.normalize_images
            )
            observations = self._layout.extractors[0](seen).numpy()
        inputs = np.ascontiguousarray(observations, float32).reshape(len(observations), -1)
        if inputs.shape[1] != (wanted := self.tables[0][0, kernels.INPUTS]):
            raise BadValue(f"the net takes {wanted} features, but is given {inputs.shape[1]}")
        return inputs

    def passes(self, count: int, learning: bool) -> Sequence[Pass]:
        return self._prepared(count, learning)[0]

    def _prepare(self, count: int, learning: bool) -> tuple[Sequence[Pass], np.ndarray]:
        spans = self._spans(count)
        gradients = np.zeros((len(spans), len(self.weights) if learning else 0), float32)
        return list(map(functools.partial(_DensePass, self), spans, gradients)), gradients

    def _spans(self, count: int) -> list[slice]:
        """A batch's parts. They depend on no number of threads, so neither does the result."""
        parts = min(2 ** max((count // _USUAL_ROWS).bit_length() - 1, 0), _MOST_PARTS)
        if parts == 1 and count > 1 and count * len(self.weights) >= 2 * _LEAST_PRODUCTS:
            parts = 2
        return [slice(*cut) for cut in pairwise(count * part // parts for part in range(parts + 1))]

    def gradient(self, count: int, max_norm: float) -> np.ndarray:
        """The clipped sum of the gradients of the passes for `count`. Each `.grad` views it."""
        if not kernels.add_and_clip(
            self._prepared(count, True)[1], float(max_norm), self._gradient
        ):
            raise NotFinite(_NOT_FINITE)
        if self._tensors[0].grad is not self._tensor_gradients[0]:
            for tensor, view in zip(self._tensors, self._tensor_gradients, strict=True):
                tensor.grad = view
        return self._gradient

    def step(self, count: int, max_norm: float) -> None:
        assert self._optimizer
        group, gradient = self._optimizer.param_groups[0], self.gradient(count, max_norm)
        decay, square_decay = map(float, group["betas"])
        settings = float(group["lr"]), decay, square_decay, float(group["eps"])
        kernels.adam(gradient, self.weights, self._moments, self._steps, settings)


class TowerPass:
    """One tower's work on `count` rows."""

    def __init__(
        self, table: np.ndarray, weights: np.ndarray, gradient: np.ndarray, count: int
    ) -> None:
        self._table, self._weights, self._gradient = table, weights, gradient
        widths = table[:, kernels.OUTPUTS]
        self._units = np.empty(count * sum(widths), float32)
        layers = np.split(self._units, count * np.cumsum(widths[:-1]))
        self._first_layer, self.outputs = (layers[at].reshape(count, -1) for at in (0, -1))
        self._scratch = np.empty(count * max(widths), float32)

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        assert len(inputs) == len(self.outputs)
        self._inputs = inputs
        kernels.forward(self._table, self._weights, inputs, self._units)
        return self.outputs

    def backward(self) -> None:
        kernels.backward(
            self._table, self._weights, self._inputs, self._units, self._scratch, self._gradient
        )

    def find_input_gradients(self, out: np.ndarray) -> None:
        """Carry the gradients on to the inputs, after `backward`."""
        np.matmul(self._first_layer, weights_and_biases(self._table[0], self._weights)[0], out=out)


def weights_and_biases(layer: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Views of a layer's part of a net's flat weights, or of their gradient."""
    outputs, inputs, at = layer[[kernels.OUTPUTS, kernels.INPUTS, kernels.AT]]
    end = at + outputs * inputs
    return numbers[at:end].reshape(outputs, inputs), numbers[end : end + outputs]


class CompiledPass:
    """What the passes of compiled nets share."""

    def __init__(self, net: DenseNetwork, span: slice, gradient: np.ndarray) -> None:
        self.span, self.log_std_gradient = span, gradient[net.log_std_at :]
        self.count = span.stop - span.start
        self._gathered = np.empty((self.count, net.tables[0][0, kernels.INPUTS]), float32)

    def gather(self, inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        kernels.gather(inputs, rows[self.span], self._gathered)
        return self._gathered


class _DensePass(CompiledPass):
    def __init__(self, net: DenseNetwork, span: slice, gradient: np.ndarray) -> None:
        super().__init__(net, span, gradient)
        self._towers = [TowerPass(table, net.weights, gradient, self.count) for table in net.tables]

    def forward(self, inputs: np.ndarray, tower: int) -> np.ndarray:
        return self._towers[tower].forward(inputs)

    def backward(self) -> None:
        for tower in self._towers:
            tower.backward()


class TorchNetwork:
    """Any net, on any device. A batch stays whole, for the sake of layers that look across it."""

    towers, takes_observations = 1, True

    def __init__(self, layout: Layout, optimizer: torch.optim.Optimizer | None) -> None:
        self._layout, self._optimizer = layout, optimizer

    def is_current(self, optimizer: torch.optim.Optimizer) -> bool:
        return optimizer is self._optimizer

    def inputs(self, observations: np.ndarray) -> np.ndarray:
        return observations

    def passes(self, count: int, learning: bool) -> Sequence[Pass]:
        return [_TorchPass(self._layout, slice(0, count), learning)]

    def step(self, count: int, max_norm: float) -> None:
        assert self._optimizer
        if not nn.utils.clip_grad_norm_(self._layout.owner.parameters(), max_norm).isfinite():
            raise NotFinite(_NOT_FINITE)
        self._optimizer.step()


class _TorchPass:
    def __init__(self, layout: Layout, span: slice, learning: bool) -> None:
        self._layout, self.span, self._learning = layout, span, learning
        self.log_std_gradient = np.zeros(
            0 if layout.log_std is None else len(layout.log_std), float32
        )

    def gather(self, inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return inputs[rows]

    def forward(self, inputs: np.ndarray, tower: int) -> np.ndarray:
        assert self._layout.compute
        observations = torch.tensor(inputs, device=self._layout.owner.device)
        with torch.set_grad_enabled(self._learning):
            self._outputs = self._layout.compute(observations)
        self._output_gradients = np.array(self._outputs.numpy(force=True), float32, order="C")
        return self._output_gradients

    def backward(self) -> None:
        self._layout.owner.zero_grad()
        self._outputs.backward(torch.from_numpy(self._output_gradients).to(self._outputs))
        if (log_std := self._layout.log_std) is not None and log_std.requires_grad:
            log_std.grad = torch.from_numpy(self.log_std_gradient).to(log_std)
