"""SOAP (Vyas and others, 2024): Adam, along the axes on which a layer's gradients are uncorrelated.

Plain Adam gives each weight its own step size, and so learns slowly from inputs that move together,
as neighbouring cells do. The cost grows with the cube of a layer's width. A saved model does not
hold the running averages, so without a run's soap.pt the first hundred or so updates gather them.
"""

from collections.abc import Sequence

import numpy as np
from numpy import float32

from snake_agents.training.fast import kernels as kernels
from snake_agents.training.fast.nets import weights_and_biases

_DECAY, _SQUARE_DECAY, _EPSILON = 0.9, 0.99, 1e-7
#: The updates between two searches for the axes, since a search is slow beside an update.
_INTERVAL = 32
#: A wider side of a layer keeps its own axes, since the search takes cubic time.
_WIDEST = 512


class _Side:
    """The axes of a layer's inputs, or of its outputs."""

    def __init__(self, width: int) -> None:
        self.covariance = np.zeros((width, width), float32)
        self.axes = np.eye(width, dtype=float32)

    def note(self, gradient: np.ndarray) -> None:
        self.covariance *= _SQUARE_DECAY
        self.covariance += gradient.T @ gradient

    def find_axes(self) -> None:
        """Find the eigenvectors. They are sorted by variance, so Adam's step sizes still fit."""
        self.axes = np.linalg.eigh(self.covariance).eigenvectors


class _Layer:
    def __init__(self, layer: np.ndarray, turns_outputs: bool) -> None:
        self._layer, shape = layer, layer[[kernels.OUTPUTS, kernels.INPUTS]]
        self._sides = {
            axis: _Side(width)
            for axis, width in enumerate(shape)
            if width <= _WIDEST and (axis or turns_outputs)
        }

    def sides(self, numbers: np.ndarray) -> list[tuple[_Side, np.ndarray]]:
        """Each side, with the layer's part of `numbers` as a matrix whose columns are that side."""
        matrix, _ = weights_and_biases(self._layer, numbers)
        return [(side, matrix if axis else matrix.T) for axis, side in self._sides.items()]


class Soap:
    """The optimizer for a dense net with these tables. A saved model does not hold its state."""

    def __init__(self, tables: Sequence[np.ndarray], size: int, gate_tables: int = 0) -> None:
        """The first `gate_tables` feed an LSTM's gates, which are too many to be worth turning."""
        self._gradient, self._change = np.zeros((2, size), float32)
        self._moments, self._steps = np.zeros((2, size), float32), np.zeros(1, float32)
        layers = [
            _Layer(layer, at >= gate_tables) for at, table in enumerate(tables) for layer in table
        ]
        self._of_gradient, self._of_change, self._of_means = (
            [pair for layer in layers for pair in layer.sides(numbers)]
            for numbers in (self._gradient, self._change, self._moments[0])
        )
        self._tables, self._updates = tables, 0

    def fits(self, tables: Sequence[np.ndarray], size: int) -> bool:
        same = [table.tolist() for table in tables] == [table.tolist() for table in self._tables]
        return same and size == len(self._change)

    def state(self) -> list[np.ndarray]:
        """All that it has learned about the gradients. These are its own arrays, not copies."""
        of_sides = (array for side, _ in self._of_means for array in (side.covariance, side.axes))
        return [self._steps, self._moments, *of_sides]

    def restore(self, state: Sequence[np.ndarray]) -> None:
        if [array.shape for array in state] != [array.shape for array in self.state()]:
            raise ValueError("it is that of another net")
        steps, (_, squares), *_ = state
        if not all(np.isfinite(array).all() for array in state) or min(steps[0], squares.min()) < 0:
            raise ValueError("its numbers are out of range")
        for own, saved in zip(self.state(), state, strict=True):
            own[:] = saved
        self._updates = int(self._steps[0])

    def step(self, gradient: np.ndarray, weights: np.ndarray, rate: float) -> None:
        self._gradient[:] = gradient
        for side, matrix in self._of_gradient:
            side.note(matrix)
        if self._updates % _INTERVAL == 0:
            _rotate_back(self._of_means)
            for side, _ in self._of_means:
                side.find_axes()
            _rotate(self._of_means)
        self._updates += 1
        _rotate(self._of_gradient)
        self._change.fill(0)
        settings = rate, _DECAY, _SQUARE_DECAY, _EPSILON
        kernels.adam(self._gradient, self._change, self._moments, self._steps, settings)
        _rotate_back(self._of_change)
        weights += self._change


def _rotate(sides: list[tuple[_Side, np.ndarray]]) -> None:
    for side, matrix in sides:
        matrix[:] = matrix @ side.axes


def _rotate_back(sides: list[tuple[_Side, np.ndarray]]) -> None:
    for side, matrix in sides:
        matrix[:] = matrix @ side.axes.T
