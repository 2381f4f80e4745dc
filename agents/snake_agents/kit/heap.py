"""A binary min-heap of integers in a given array. Numba's `heapq` needs lists, which allocate."""

import numpy as np
from numpy import uintp

from snake_env.compiler.jit import inlined


@inlined
def heap_push(heap: np.ndarray, size: int, value: int) -> int:
    """Return the new size."""
    place = size
    while place and heap[uintp((place - 1) >> 1)] > value:
        heap[uintp(place)] = heap[uintp((place - 1) >> 1)]
        place = (place - 1) >> 1
    heap[uintp(place)] = value
    return size + 1


@inlined
def heap_pop(heap: np.ndarray, size: int) -> int:
    """Return the least value. The size is then one less."""
    least, value, place = heap[0], heap[size - 1], 0
    while 2 * place + 2 < size:
        child = 2 * place + 1
        child += heap[uintp(child + 1)] < heap[uintp(child)]
        if heap[uintp(child)] >= value:
            break
        heap[uintp(place)] = heap[uintp(child)]
        place = child
    heap[uintp(place)] = value
    return least
