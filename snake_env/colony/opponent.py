"""The built-in opponent, `greedy`. It reads a board or a view alike, and no farther than a view."""

import numpy as np
from numpy import uint64, uintp

from snake_env.colony.board import DOWN, EMPTY, LEFT, RIGHT, SIGHT, SPLIT, UP, offset
from snake_env.compiler.jit import inlined
from snake_env.engine.rng import scramble

_RANGE = range(-SIGHT, SIGHT + 1)
# Nearest first: (down, right, a bit for each move that leads toward it).
_WAYS = np.array(
    [
        (y, x, (x < 0) << LEFT | (x > 0) << RIGHT | (y < 0) << UP | (y > 0) << DOWN)
        for _, y, x in sorted((abs(y) + abs(x), y, x) for y in _RANGE for x in _RANGE)[1:]
    ]
)


@inlined
def greedy_action(cells: np.ndarray, head: int, stride: int) -> int:
    """An open move toward the nearest food that has one. Walled in, it splits."""
    is_open, noise = 0, 0
    for move in range(4):
        is_open |= (cells[uintp(head + offset(stride, move))] > 0) << move
    if not is_open:
        return SPLIT
    for way in range(len(_WAYS)):
        content = cells[uintp(head + _WAYS[way, 0] * stride + _WAYS[way, 1])]
        if content > EMPTY and _WAYS[way, 2] & is_open:
            is_open &= _WAYS[way, 2]
            break
        noise = 3 * noise + (content < 0)
    # Ties go by a hash of what it has seen, so that no direction is favoured.
    move = int(np.int64(scramble(uint64(noise)) >> uint64(62)))
    while not is_open >> move & 1:
        move = (move + 1) & 3
    return move
