"""A small dense net as plain numbers: compiled, with no torch, and stored without pickle."""

import io
import json
import math
import os
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy import float32

from snake_agents.support.files import read_file, reading, replacing, unzip
from snake_env.compiler.intrinsics import dot
from snake_env.compiler.jit import compiled, compiled_with
from snake_env.support import checks
from snake_env.support.checks import BadValue

FORMAT = 3
MAX_WEIGHTS = 2**24
#: The activations of trained policies.
LINEAR, RELU, TANH = range(3)


class Net(NamedTuple):
    """A dense net. Every layer but the last has one more unit, the bias, which is always 1."""

    sizes: np.ndarray
    #: Layer by layer, a row for each unit: its weights from the layer before, the bias last.
    weights: np.ndarray

    @classmethod
    def of(cls, layers: list[np.ndarray]) -> "Net":
        sizes = check_sizes([layers[0].shape[1] - 1, *map(len, layers)])
        if (shapes := [layer.shape for layer in layers]) != _shapes(sizes):
            raise ValueError(f"layers of shapes {shapes} do not fit together")
        return cls(sizes, np.concatenate([layer.ravel() for layer in layers], dtype=float32))

    @classmethod
    def random(cls, sizes: Sequence[int], seed: int) -> "Net":
        generator, shapes = np.random.default_rng(seed), _shapes(check_sizes(sizes))
        layers = [generator.uniform(-0.5, 0.5, shape) / math.sqrt(shape[1]) for shape in shapes]
        return cls.of(layers)

    def layers(self) -> list[np.ndarray]:
        shapes = _shapes(self.sizes)
        parts = np.split(self.weights, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def new_units(self) -> np.ndarray:
        """Working memory: the units of all layers in a row, and their errors in another."""
        return np.ones((2, self.sizes.sum() + len(self.sizes)), float32)


def _shapes(sizes: np.ndarray) -> list[tuple[int, int]]:
    return [(after, before + 1) for before, after in pairwise(sizes.tolist())]


def check_sizes(sizes: object) -> np.ndarray:
    if not isinstance(sizes, list | tuple | np.ndarray) or len(sizes) < 2:
        raise BadValue(f"layers must list at least two sizes, as in [81, 5], not {sizes!r}")
    checked = np.array([checks.whole("a layer's size", size, 1) for size in sizes])
    if sum(map(math.prod, _shapes(checked))) > MAX_WEIGHTS:
        raise BadValue(f"layers {checked.tolist()} have more than {MAX_WEIGHTS:,} weights")
    return checked


def save_net(path: str | os.PathLike, net: Net, about: dict[str, Any]) -> None:
    arrays: Any = {f"layer_{place}": layer for place, layer in enumerate(net.layers())}
    with replacing(Path(path), follow_link=True) as draft, draft.open("wb") as file:
        np.savez(file, about=json.dumps({"format": FORMAT, **about}).encode(), **arrays)


def load_net(path: str | os.PathLike) -> tuple[Net, dict[str, Any]]:
    """Return the net and the file's metadata, which the caller must check."""
    with reading(Path(path), "a saved net"):
        members = unzip(read_file(Path(path)))
        arrays = {name: np.load(io.BytesIO(content)) for name, content in members.items()}
        about = json.loads(arrays.pop("about.npy").item())
        if about["format"] > FORMAT:
            raise ValueError(f"its format, {about['format']}, needs a newer snake-gymnasium")
        net = Net.of([arrays[f"layer_{place}.npy"] for place in range(len(arrays))])
        if not np.isfinite(net.weights).all():
            raise ValueError("some of its weights are not finite")
    return net, about


@compiled_with(forceinline=True, fastmath=("contract", "nnan", "nsz"))
def tanh(value: float32) -> float32:
    """To float32's precision, in vector instructions: the library's is ten times slower.

    Lambert's continued fraction gives tanh(value / 2) as odd / even, and that is then doubled.
    """
    half = float32(0.5) * min(max(value, float32(-9)), float32(9))
    square = half * half
    odd = half * (((square + float32(378)) * square + float32(17325)) * square + float32(135135))
    even = ((float32(28) * square + float32(3150)) * square + float32(62370)) * square
    even += float32(135135)
    return float32(2) * odd * even / (odd * odd + even * even)


@compiled
def forward(net: Net, inputs: np.ndarray, units: np.ndarray) -> int:
    """Fill in the units, all of them logistic, and return the index of the largest output."""
    sizes, at, first = net.sizes, 0, 0
    for place in range(sizes[0]):
        units[place] = inputs[place]
    for layer in range(1, len(sizes)):
        before = units[first : first + sizes[layer - 1] + 1]
        first += len(before)
        for unit in range(sizes[layer]):
            units[first + unit] = 1 / (1 + math.exp(-dot(before, net.weights[at:])))
            at += len(before)
    best = 0
    for output in range(sizes[-1]):
        best = output if units[first + output] > units[first + best] else best
    return best


def outputs_of(net: Net, units: np.ndarray) -> np.ndarray:
    """The output layer of the `units` that `forward` filled in."""
    return units[-1 - net.sizes[-1] : -1].copy()


@compiled
def train_output(
    net: Net, inputs: np.ndarray, output: int, target: float, rate: float, work: np.ndarray
) -> None:
    """One step of gradient descent on half the squared error of one logistic output."""
    sizes, units, errors = net.sizes, work[0], work[1]
    forward(net, inputs, units)
    first, end = len(units) - sizes[-1] - 1, len(net.weights)
    errors[first + output] = rate * (target - units[first + output])
    trained = range(output, output + 1)
    for layer in range(len(sizes) - 1, 0, -1):
        count = sizes[layer - 1] + 1
        before, deltas = units[first - count : first], errors[first - count : first]
        end -= sizes[layer] * count
        for place in range(count):
            deltas[place] = 0
        for unit in trained:
            value, weights = units[first + unit], net.weights[end + unit * count :]
            step = float32(errors[first + unit] * value * (1 - value))
            for place in range(count if layer > 1 else 0):
                deltas[place] += step * weights[place]
            for place in range(count):
                weights[place] += step * before[place]
        first, trained = first - count, range(count - 1)
