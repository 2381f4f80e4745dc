"""A dense net's forward pass, backward pass and Adam step, compiled.

A tower is a table with a row for each layer: `INPUTS`, `OUTPUTS`, where its weights begin (`AT`;
the biases follow them), and its `ACTIVATION`. Its `units` hold each layer's outputs in turn.
Unlike a `FrozenNet`, which plays, it multiplies a whole batch at once: that is faster, but its
rounding depends on the batch.
"""

import math

import numpy as np
from numpy import float32

from snake_agents.policies.net import RELU, TANH, tanh
from snake_agents.training.fast.products import apply_weights, find_weight_gradients, multiply
from snake_agents.training.fast.typed_kernel import Floats, Indices, IntMatrix, Matrix, TypedKernel
from snake_env.compiler.intrinsics import dot
from snake_env.compiler.jit import allocating

INPUTS, OUTPUTS, AT, ACTIVATION = range(4)
_LINE = 16


@allocating  # only a view, but Numba returns none without reference counting
def matrix_at(numbers: np.ndarray, at: int, rows: int, columns: int) -> np.ndarray:
    return numbers[at : at + rows * columns].reshape(rows, columns)


@TypedKernel
def gather(inputs: Matrix, rows: Indices, out: Matrix) -> None:
    """Copy these `rows` of `inputs`."""
    # The rows lie far apart. Touching each cache line first lets the waits for memory overlap.
    for row in range(len(rows)):
        for unit in range(0, inputs.shape[1], _LINE):
            out[row, unit] = inputs[rows[row], unit]
    for row in range(len(rows)):
        source, target = inputs[rows[row]], out[row]
        for unit in range(len(source)):
            target[unit] = source[unit]


@TypedKernel
def forward(tower: IntMatrix, weights: Floats, inputs: Matrix, units: Floats) -> None:
    """Fill `units` with every layer's outputs."""
    below, count, first = inputs, len(inputs), 0
    for layer in tower:
        matrix = matrix_at(weights, layer[AT], layer[OUTPUTS], layer[INPUTS])
        above = matrix_at(units, first, count, layer[OUTPUTS])
        apply_weights(below, matrix, weights[layer[AT] + matrix.size :], above)
        sums = units[first : first + above.size]
        if layer[ACTIVATION] == RELU:
            for unit in range(len(sums)):
                sums[unit] = max(sums[unit], float32(0))
        elif layer[ACTIVATION] == TANH:
            for unit in range(len(sums)):
                sums[unit] = tanh(sums[unit])
        below, first = above, first + above.size


@TypedKernel
def backward(
    tower: IntMatrix,
    weights: Floats,
    inputs: Matrix,
    units: Floats,
    scratch: Floats,
    gradient: Floats,
) -> None:
    """Fill `gradient`, once the loss's gradients have replaced the outputs. Overwrites `units`."""
    count = len(inputs)
    first = len(units) - count * tower[-1, OUTPUTS]
    for place in range(len(tower) - 1, -1, -1):
        layer = tower[place]
        output_gradients = matrix_at(units, first, count, layer[OUTPUTS])
        first -= count * layer[INPUTS]
        below = matrix_at(units, first, count, layer[INPUTS]) if place else inputs
        matrix = matrix_at(weights, layer[AT], layer[OUTPUTS], layer[INPUTS])
        of_weights = matrix_at(gradient, layer[AT], layer[OUTPUTS], layer[INPUTS])
        find_weight_gradients(below, output_gradients, of_weights)
        of_biases = gradient[layer[AT] + matrix.size :]
        for unit in range(layer[OUTPUTS]):
            of_biases[unit] = 0
        for row in range(count):
            of_row = output_gradients[row]
            for unit in range(len(of_row)):
                of_biases[unit] += of_row[unit]
        if place == 0:
            break
        multiply(output_gradients, matrix, matrix_at(scratch, 0, count, layer[INPUTS]))
        hidden = units[first : first + below.size]
        if tower[place - 1, ACTIVATION] == RELU:
            for unit in range(len(hidden)):
                # A product, since a choice can become a branch that is mispredicted half the time.
                hidden[unit] = scratch[unit] * float32(hidden[unit] > 0)
        else:
            for unit in range(len(hidden)):
                hidden[unit] = scratch[unit] * (float32(1) - hidden[unit] * hidden[unit])


@TypedKernel
def add_and_clip(parts: Matrix, max_norm: float, gradient: Floats) -> bool:
    """Make `gradient` the clipped sum of the `parts`, unless that is not finite."""
    total = parts[0]
    for index in range(1, len(parts)):
        part = parts[index]
        for place in range(len(total)):
            total[place] += part[place]
    norm = math.sqrt(dot(total, total))
    scale = float32(min(max_norm / (norm + 1e-6), 1.0))
    for place in range(len(total) if math.isfinite(norm) else 0):
        gradient[place] = scale * total[place]
    return math.isfinite(norm)


@TypedKernel
def adam(
    gradient: Floats,
    weights: Floats,
    moments: Matrix,
    steps: Floats,
    settings: tuple[float, float, float, float],
) -> None:
    rate, decay, square_decay, epsilon = settings
    means, squares = moments[0], moments[1]
    for place in range(len(steps)):
        steps[place] += 1
    step = float(steps[0])
    stride = float32(rate / (1 - decay**step))
    unbias = float32(1 / math.sqrt(1 - square_decay**step))
    for place in range(len(gradient)):
        derivative = gradient[place]
        mean = means[place] + float32(1 - decay) * (derivative - means[place])
        square = squares[place] + float32(1 - square_decay) * (
            derivative * derivative - squares[place]
        )
        # The moments of a dead unit shrink for ever, and some processors are slow on tiny numbers.
        means[place] = mean if abs(mean) > float32(1e-30) else float32(0)
        squares[place] = square if square > float32(1e-36) else float32(0)
        weights[place] -= stride * mean / (np.sqrt(square) * unbias + float32(epsilon))
