"""The steps of an LSTM layer through a batch of sequences, forward and backward, compiled.

The inputs' share of the gates needs no order in time, so a dense layer computes it beforehand.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32

from snake_agents.policies.net import tanh
from snake_agents.training.fast.products import multiply
from snake_agents.training.fast.typed_kernel import Floats, Indices, Matrix, TypedKernel
from snake_env.compiler.jit import inlined

_ONE, _HALF = float32(1), float32(0.5)


class Sequences(NamedTuple):
    """Sequences without padding. The rows hold all first steps, then all second ones, and so on."""

    #: Step `t` of the sequences that have one is in the rows from `bounds[t]` to `bounds[t + 1]`.
    bounds: Indices
    #: For each row but those of first steps, the row of the step before it.
    previous: Indices


class Units(NamedTuple):
    """A layer's numbers, with a row for each step of each sequence."""

    #: In torch's order: the input gate, the forget gate, the candidate and the output gate.
    gates: Matrix
    hidden_before: Matrix
    cell_before: Matrix
    hidden: Matrix
    cell: Matrix


@inlined
def _quarters(gates: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    size = len(gates) // 4
    return gates[:size], gates[size : 2 * size], gates[2 * size : 3 * size], gates[3 * size :]


@inlined
def _sigmoid(value: float32) -> float32:
    return _HALF + _HALF * tanh(_HALF * value)


@inlined
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for unit in range(len(source)):
        target[unit] = source[unit]


@TypedKernel
def forward(
    weights: Matrix, biases: Floats, sequences: Sequences, units: Units, scratch: Matrix
) -> None:
    """Fill in `units`, given the inputs' share of the gates and each sequence's first state."""
    for step in range(len(sequences.bounds) - 1):
        first, last = sequences.bounds[step], sequences.bounds[step + 1]
        for row in range(first, last if step else first):
            _copy(units.hidden[sequences.previous[row]], units.hidden_before[row])
            _copy(units.cell[sequences.previous[row]], units.cell_before[row])
        multiply(units.hidden_before[first:last], weights.T, scratch[: last - first])
        for row in range(first, last):
            gates, recurrent = units.gates[row], scratch[row - first]
            for unit in range(len(gates)):
                gates[unit] += recurrent[unit] + biases[unit]
            admit, keep, candidate, emit = _quarters(gates)
            before, cell, hidden = units.cell_before[row], units.cell[row], units.hidden[row]
            for unit in range(len(cell)):
                admit[unit], keep[unit] = _sigmoid(admit[unit]), _sigmoid(keep[unit])
                candidate[unit], emit[unit] = tanh(candidate[unit]), _sigmoid(emit[unit])
            for unit in range(len(cell)):
                cell[unit] = keep[unit] * before[unit] + admit[unit] * candidate[unit]
                hidden[unit] = emit[unit] * tanh(cell[unit])


@TypedKernel
def backward(
    weights: Matrix, sequences: Sequences, units: Units, by_cell: Matrix, scratch: Matrix
) -> None:
    """Replace the gates by the gradients of their sums, once `hidden` holds its own from above.

    `by_cell` must be zero. No gradient flows into the state before a first step.
    """
    for step in range(len(sequences.bounds) - 2, -1, -1):
        first, last = sequences.bounds[step], sequences.bounds[step + 1]
        for row in range(first, last):
            admit, keep, candidate, emit = _quarters(units.gates[row])
            before, cell = units.cell_before[row], units.cell[row]
            of_hidden, of_cell = units.hidden[row], by_cell[row]
            for unit in range(len(cell)):
                squashed, emitted = tanh(cell[unit]), of_hidden[unit] * emit[unit]
                of_cell[unit] += emitted * (_ONE - squashed * squashed)
                emit[unit] = emitted * squashed * (_ONE - emit[unit])
            for unit in range(len(cell)):
                admitted, kept = of_cell[unit] * admit[unit], of_cell[unit] * keep[unit]
                admit[unit] = admitted * candidate[unit] * (_ONE - admit[unit])
                candidate[unit] = admitted * (_ONE - candidate[unit] * candidate[unit])
                keep[unit] = kept * before[unit] * (_ONE - keep[unit])
                of_cell[unit] = kept
        if step == 0:
            break
        multiply(units.gates[first:last], weights, scratch[: last - first])
        for row in range(first, last):
            _copy(by_cell[row], by_cell[sequences.previous[row]])
            of_hidden, from_later = units.hidden[sequences.previous[row]], scratch[row - first]
            for unit in range(len(of_hidden)):
                of_hidden[unit] += from_later[unit]
