"""The forward pass of every trained policy, whether it plays by itself or leads a search.

Its weights are laid out by input, so that it can skip the units that are 0, which most are. It
takes one observation at a time, so no move depends on its batch.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import float32, uintp

from snake_agents.policies.net import RELU, Net, tanh
from snake_env.compiler.intrinsics import dot
from snake_env.compiler.jit import compiled, compiled_with, kernel

#: So many rows of weights are added at once, which spares most loads and stores of the sums.
_AT_ONCE = 4


class Units(NamedTuple):
    """One thread's working memory for one net."""

    layer: np.ndarray
    #: The places and values of those units of the layer before that are not 0.
    places: np.ndarray
    values: np.ndarray
    outputs: np.ndarray


class FrozenNet(NamedTuple):
    """A copy of a `Net` that no longer learns. Its outputs are linear."""

    sizes: np.ndarray
    #: RELU or TANH.
    activation: int
    #: For each hidden layer, a row for each unit of the layer before, and one for the biases.
    hidden: np.ndarray
    #: A row for each output, as in `Net`.
    last: np.ndarray

    @classmethod
    def of(cls, net: Net, activation: int) -> "FrozenNet":
        *hidden, last = net.layers()
        rows = np.concatenate([net.weights[:0], *(layer.T.ravel() for layer in hidden)])
        return cls(net.sizes, activation, rows, last.copy())

    def new_units(self) -> Units:
        room = max(self.sizes.tolist()) + _AT_ONCE
        layer, values = np.zeros(room, float32), np.zeros(room, float32)
        return Units(layer, np.zeros(room, np.int64), values, np.zeros(len(self.last), float32))


@compiled_with(fastmath=("contract",))
def _add_rows(weights: np.ndarray, units: Units, count: int, size: int) -> None:
    """Make the layer's first `size` units the sum of the rows at `places`, each times its value."""
    layer, places, values, _ = units
    layer[:size] = 0
    for at in range(0, count, _AT_ONCE):
        a, b = weights[places[at] * size :], weights[places[at + 1] * size :]
        c, d = weights[places[at + 2] * size :], weights[places[at + 3] * size :]
        of_a, of_b, of_c, of_d = values[at], values[at + 1], values[at + 2], values[at + 3]
        for i in range(uintp(size)):
            layer[i] = layer[i] + of_a * a[i] + of_b * b[i] + of_c * c[i] + of_d * d[i]


@compiled
def best_output(net: FrozenNet, inputs: np.ndarray, units: Units) -> int:
    """Fill in `units.outputs`, and return the index of the largest."""
    layer, places, values, outputs = units
    for place in range(uintp(net.sizes[0])):
        layer[place] = inputs[place]
    at = 0
    for depth in range(1, len(net.sizes) - 1):
        before, size, count = net.sizes[depth - 1], net.sizes[depth], 0
        for place in range(uintp(before)):
            places[uintp(count)], values[uintp(count)] = place, layer[place]
            count += layer[place] != 0
        for extra in range(_AT_ONCE):  # the bias, and then zeros to fill the last four
            places[count + extra], values[count + extra] = before, extra == 0
        _add_rows(net.hidden[at:], units, count + 1, size)
        at += (before + 1) * size
        if net.activation == RELU:
            for place in range(uintp(size)):
                layer[place] = max(layer[place], float32(0))
        else:
            for place in range(uintp(size)):
                layer[place] = tanh(layer[place])
    best = 0
    for output in range(len(outputs)):
        outputs[output] = dot(net.last[output, :-1], layer) + net.last[output, -1]
        best = output if outputs[output] > outputs[best] else best
    return best


def forward_rows(net: FrozenNet, inputs: np.ndarray) -> np.ndarray:
    """The outputs for each row of `inputs`."""
    rows = np.require(inputs, float32, ["C", "W"]).reshape(len(inputs), net.sizes[0])
    outputs = np.empty((len(rows), net.sizes[-1]), float32)
    rows_kernel()(net, rows, net.new_units(), outputs)
    return outputs


@functools.cache
def rows_kernel() -> Callable:
    """The kernel of `forward_rows`. Call this early to compile it before any move is timed."""
    net, rows = FrozenNet.of(Net.random([1, 1], 0), RELU), np.empty((1, 1), float32)
    return kernel(_forward_rows, net, rows, net.new_units(), rows)


def _forward_rows(net: FrozenNet, rows: np.ndarray, units: Units, outputs: np.ndarray) -> None:
    for row in range(len(rows)):
        best_output(net, rows[row], units)
        for output in range(outputs.shape[1]):
            outputs[row, output] = units.outputs[output]
