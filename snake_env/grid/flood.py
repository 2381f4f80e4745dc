"""Flood fill over the free cells, 64 cells at a time.

It works in a scratch array whose rows are sets of cells, a bit for each. Every row has zeroed
words on both sides, so that a set can be shifted without a test for its ends.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64, uintp

from snake_env.compiler.intrinsics import popcount
from snake_env.compiler.jit import compiled, inlined
from snake_env.grid.board import Board, Params, bit, cell_at, tail

UNSEEN, FIRST_COLUMN, FRONT = range(3)  # the front alternates between its row and the next
_FEW_WORDS = 8


class Shape(NamedTuple):
    height: int
    width: int
    stride: int
    wrap: bool


def new_sets(boards: Board) -> np.ndarray:
    return np.zeros((4, 3 * boards.vacant.shape[1] + 4), uint64)


@inlined
def margin(sets: np.ndarray) -> int:
    return (sets.shape[1] + 2) // 3


@inlined
def word_of(sets: np.ndarray, cell: int) -> np.uintp:
    return uintp(margin(sets) + (cell >> 6))


@inlined
def is_unseen(sets: np.ndarray, cell: int) -> bool:
    return sets[UNSEEN, word_of(sets, cell)] & bit(cell) != 0


@inlined
def last_word(board: Board) -> int:
    return cell_at(board, board.state.height - 1, board.state.width - 1) >> 6


@inlined
def start_flood(params: Params, board: Board, sets: np.ndarray, tail_leaves: bool) -> None:
    """Mark every free cell as unseen. Add sources next, then call `flood`."""
    for word in range(last_word(board) + 1):
        sets[UNSEEN, uintp(margin(sets) + word)] = board.vacant[word]
    for slot in range(board.state.food_count):
        sets[UNSEEN, word_of(sets, board.foods[slot])] |= bit(board.foods[slot])
    if tail_leaves:
        sets[UNSEEN, word_of(sets, tail(board))] |= bit(tail(board))
    if params.wrap:
        for word in range(sets.shape[1]):
            sets[FIRST_COLUMN, word] = 0
        for row in range(board.state.height):
            cell = cell_at(board, row, 0)
            sets[FIRST_COLUMN, word_of(sets, cell)] |= bit(cell)


@inlined
def add_source(sets: np.ndarray, cell: int) -> None:
    sets[FRONT, word_of(sets, cell)] |= bit(cell)
    sets[UNSEEN, word_of(sets, cell)] &= ~bit(cell)


@inlined
def count_unseen(board: Board, sets: np.ndarray) -> int:
    count = 0
    for word in range(last_word(board) + 1):
        count += popcount(sets[UNSEEN, uintp(margin(sets) + word)])
    return count


@inlined
def shifted(cells: np.ndarray, word: int, by: int) -> np.uint64:
    """One word of the set that has each of `cells` moved on by `by`."""
    source, bits = word - (by >> 6), uint64(by & 63)
    carried = (cells[uintp(source - 1)] >> uint64(1)) >> (uint64(63) - bits)
    return (cells[uintp(source)] << bits) | carried


@inlined
def flood(
    params: Params, board: Board, sets: np.ndarray, watched: tuple[int, int, int, int]
) -> tuple[int, int, int, int]:
    """Spread from the sources to all that they reach. Return the steps to each watched cell."""
    state = board.state
    shape = Shape(state.height, state.width, state.stride, params.wrap)
    return _flood(sets, shape, last_word(board), watched)


@inlined
def _beside(sets: np.ndarray, shape: Shape, cells: np.ndarray, word: int) -> np.uint64:
    """One word of the set of the unseen neighbours of `cells`."""
    height, width, stride, wrap = shape
    near = shifted(cells, word, 1) | shifted(cells, word, -1)
    near |= shifted(cells, word, stride) | shifted(cells, word, -stride)
    if wrap:
        near |= shifted(cells, word, (height - 1) * stride)
        near |= shifted(cells, word, (1 - height) * stride)
        near |= shifted(cells, word, 1 - width) & sets[FIRST_COLUMN, uintp(word)]
        near |= shifted(cells, word, width - 1) & shifted(sets[FIRST_COLUMN], word, width - 1)
    return near & sets[UNSEEN, uintp(word)]


@compiled
def _flood(
    sets: np.ndarray, shape: Shape, last: int, watched: tuple[int, int, int, int]
) -> tuple[int, int, int, int]:
    first, last = margin(sets), margin(sets) + last
    unseen, front, behind = sets[UNSEEN], sets[FRONT], sets[FRONT + 1]
    low, high, reach = first, last, (shape.stride >> 6) + 1
    a = b = c = d = 0
    is_large = last - first > _FEW_WORDS
    while True:
        steps_before = a + b + c + d
        a += is_unseen(sets, watched[0])
        b += is_unseen(sets, watched[1])
        c += is_unseen(sets, watched[2])
        d += is_unseen(sets, watched[3])
        if is_large and a + b + c + d == steps_before:  # no step needs counting any more
            _pour(sets, shape, front, first, last)
            break
        front, behind = behind, front
        grew = uint64(0)
        for word in range(low, high + 1):
            front[uintp(word)] = near = _beside(sets, shape, behind, word)
            unseen[uintp(word)] ^= near
            grew |= near
        if not grew:
            break
        if is_large and not shape.wrap:
            # A long corridor takes many levels, so follow the front rather than sweep the board.
            while not front[low]:
                low += 1
            while not front[high]:
                high -= 1
            low, high = max(low - reach, first), min(high + reach, last)
    for word in range(first, last + 1):
        front[uintp(word)] = behind[uintp(word)] = 0
    return a, b, c, d


@inlined
def _pour(sets: np.ndarray, shape: Shape, cells: np.ndarray, first: int, last: int) -> None:
    """Add to `cells` all that they reach, in sweeps down and up that each go as far as they can."""
    grew, step = True, 1
    while grew:
        grew = False
        for word in range(first, last + step, step):
            while sets[UNSEEN, uintp(word)]:
                near = _beside(sets, shape, cells, word)
                if not near:
                    break
                near = _whole_runs(near, sets[UNSEEN, uintp(word)])
                sets[UNSEEN, uintp(word)] ^= near
                cells[uintp(word)] |= near
                grew = True
        first, last, step = last, first, -step


@inlined
def _whole_runs(some: np.uint64, among: np.uint64) -> np.uint64:
    """Each run of set bits in `among` that has a bit in `some`."""
    upward = ((among + some) ^ among) & among  # the carry runs through them
    for doubling in range(6):
        some |= among & (some >> uint64(1 << doubling))
        among &= among >> uint64(1 << doubling)
    return some | upward
