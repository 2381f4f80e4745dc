"""A layer's matrix products. BLAS makes them, unless so many inputs are 0 that skipping them pays.

Over half of most observations is 0, and so is about half of a ReLU layer.
"""

import numpy as np
import scipy.linalg.cython_blas  # noqa: F401  (Numba's BLAS; its threads can be limited once loaded)
from numpy import float32, uintp

from snake_env.compiler.jit import allocating, inlined
from snake_env.compiler.row_sums import NARROWEST, WIDEST, add_rows

#: So many numbers of a matrix stay in the nearest cache while all rows are multiplied by them.
_CACHED = 8192
_WIDEST_LAYER, _SAMPLED_ROWS = 256, 8


@allocating
def multiply(left: np.ndarray, right: np.ndarray, product: np.ndarray) -> None:
    np.dot(left, right, product)


@allocating
def apply_weights(
    inputs: np.ndarray, weights: np.ndarray, biases: np.ndarray, sums: np.ndarray
) -> None:
    """`sums = inputs @ weights.T + biases`."""
    if _is_sparse(inputs, len(weights)):
        by_input = np.empty((weights.shape[1], len(weights)), float32)
        _transpose(weights, by_input)
        _multiply_sparse(inputs, by_input, biases, sums)
        return
    multiply(inputs, weights.T, sums)
    for row in range(uintp(len(sums))):
        for unit in range(uintp(len(weights))):
            sums[row, unit] += biases[unit]


@allocating
def find_weight_gradients(inputs: np.ndarray, of_sums: np.ndarray, of_weights: np.ndarray) -> None:
    """`of_weights = of_sums.T @ inputs`."""
    if _is_sparse(inputs, len(of_weights)):
        by_input = np.empty((of_weights.shape[1], len(of_weights)), float32)
        _multiply_sparse(inputs.T, of_sums, np.zeros(len(of_weights), float32), by_input)
        _transpose(by_input, of_weights)
    else:
        multiply(of_sums.T, inputs, of_weights)


@inlined
def _is_sparse(inputs: np.ndarray, outputs: int) -> bool:
    """Whether `_multiply_sparse` can serve a layer, and is likely to be quicker than BLAS."""
    if outputs % NARROWEST or outputs > _WIDEST_LAYER:
        return False
    used = 0
    for sample in range(_SAMPLED_ROWS):
        for value in inputs[sample * len(inputs) // _SAMPLED_ROWS]:
            used += value != 0
    density = used / (_SAMPLED_ROWS * inputs.shape[1])
    # As shares of BLAS's time: to multiply, to find the zeros, and to transpose the weights.
    return 1.25 * density + 13 / outputs + 8 / len(inputs) < 0.95


@allocating
def _multiply_sparse(
    left: np.ndarray, right: np.ndarray, offsets: np.ndarray, product: np.ndarray
) -> None:
    """`product = left @ right + offsets`."""
    terms, width = right.shape
    blocks, used = -(-right.size // _CACHED), np.empty(terms, np.int64)
    for block in range(blocks):
        first, last = uintp(terms * block // blocks), uintp(terms * (block + 1) // blocks)
        for row in range(uintp(len(product))):
            factors, count = left[row], uintp(0)
            for term in range(first, last):
                used[count] = term
                count += uintp(float32(factors[term]).view(np.int32) != 0)
            for at in range(0, width, WIDEST):
                sums = product[row, at : at + WIDEST]
                add_rows(
                    sums if block else offsets[at:], right[:, at:], factors, used[:count], sums
                )


@inlined
def _transpose(matrix: np.ndarray, out: np.ndarray) -> None:
    for row in range(uintp(len(out))):
        for column in range(uintp(len(matrix))):
            out[row, column] = matrix[column, row]
