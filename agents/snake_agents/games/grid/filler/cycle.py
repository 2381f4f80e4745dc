"""A cycle through the snake: its body, and a path over free cells from the head to the tail.

The path is held cut in two, as a stack that starts at the head and one that starts at the tail.
Their tops are the two loose ends, which are side by side whenever the cycle is closed. A free cell
that is on neither stack is a hole.
"""

from typing import NamedTuple

import numpy as np
from numpy import uintp

from snake_env.compiler.jit import compiled, inlined
from snake_env.grid.board import EDGE, EMPTY, Board, content, tail
from snake_env.kit.records import new_records

FROM_HEAD, FROM_TAIL = range(2)
OFF = -1
# work: about the nanoseconds spent, counted so that the same position gets the same plan.
_NOTES = np.dtype([("rng", np.uint64), ("holes", np.int64), ("work", np.int64)])


class Cycle(NamedTuple):
    notes: np.record
    stacks: np.ndarray
    sizes: np.ndarray
    #: For a cell on a stack, twice its index there plus the stack's number; else OFF.
    places: np.ndarray
    holes: np.ndarray
    #: For a hole, its index in `holes`.
    slots: np.ndarray


def new_cycle(cells: int) -> Cycle:
    stacks, sizes = np.zeros((2, cells), np.int32), np.zeros(2, np.int64)
    return Cycle(new_records(1, _NOTES), stacks, sizes, *np.zeros((3, cells), np.int32))


@compiled
def clear(board: Board, cycle: Cycle) -> None:
    """Start a cycle of only the head and the tail. Every free cell is a hole."""
    holes = 0
    for cell in range(board.state.frame):
        cycle.places[cell], cycle.holes[uintp(holes)], cycle.slots[cell] = OFF, cell, holes
        holes += content(board, cell) <= EMPTY
    cycle.notes[0].holes = holes
    put(cycle, FROM_HEAD, 0, board.state.head)
    put(cycle, FROM_TAIL, 0, tail(board))
    cycle.sizes[FROM_HEAD] = cycle.sizes[FROM_TAIL] = 1


@inlined
def place_of(cycle: Cycle, cell: int) -> int:
    return cycle.places[uintp(cell)]


@inlined
def cell_on(cycle: Cycle, side: int, index: int) -> int:
    return cycle.stacks[uintp(side), uintp(index)]


@inlined
def size_of(cycle: Cycle, side: int) -> int:
    return cycle.sizes[uintp(side)]


@inlined
def end_of(cycle: Cycle, side: int) -> int:
    return cell_on(cycle, side, size_of(cycle, side) - 1)


@inlined
def steps_to_tail(cycle: Cycle) -> int:
    return cycle.sizes[FROM_HEAD] + cycle.sizes[FROM_TAIL] - 1


@inlined
def steps_to(board: Board, cycle: Cycle, cell: int) -> int:
    """The steps from the head to `cell` along the closed cycle; OFF for a hole or a wall."""
    place, state = place_of(cycle, cell), board.state
    if place != OFF:
        return steps_to_tail(cycle) - (place >> 1) if place & 1 else place >> 1
    if EMPTY < content(board, cell) < EDGE:
        return steps_to_tail(cycle) + content(board, cell) - (state.clock - state.length + 1)
    return OFF


@inlined
def put(cycle: Cycle, side: int, index: int, cell: int) -> None:
    cycle.stacks[uintp(side), uintp(index)], cycle.places[uintp(cell)] = cell, 2 * index + side


@inlined
def push(cycle: Cycle, side: int, cell: int) -> None:
    put(cycle, side, size_of(cycle, side), cell)
    cycle.sizes[uintp(side)] += 1


@inlined
def extend(cycle: Cycle, side: int, hole: int) -> None:
    notes, slot = cycle.notes[0], cycle.slots[uintp(hole)]
    notes.holes -= 1
    last = cycle.holes[uintp(slot)] = cycle.holes[uintp(notes.holes)]
    cycle.slots[uintp(last)] = slot
    push(cycle, side, hole)


@inlined
def retract(cycle: Cycle, side: int) -> None:
    notes, cell = cycle.notes[0], uintp(end_of(cycle, side))
    cycle.sizes[uintp(side)] -= 1
    cycle.places[cell], cycle.slots[cell], cycle.holes[uintp(notes.holes)] = OFF, notes.holes, cell
    notes.holes += 1


@compiled
def move_cut(cycle: Cycle, size: int) -> None:
    """Cut the closed cycle after `size` cells from the head."""
    side, count = int(size > cycle.sizes[FROM_HEAD]), abs(size - cycle.sizes[FROM_HEAD])
    cycle.notes[0].work += count
    for _ in range(count):
        push(cycle, 1 - side, end_of(cycle, side))
        cycle.sizes[uintp(side)] -= 1


@inlined
def end_after_link(cycle: Cycle, side: int, cell: int) -> int:
    """The cell that comes loose when the end of `side` is linked to this one on a stack."""
    place = place_of(cycle, cell)
    return cell_on(cycle, place & 1, (place >> 1) + (1 if place & 1 == side else -1))


@inlined
def move_end(cycle: Cycle, side: int, cell: int) -> int:
    """Link the end of `side` to the cell beside it, or drop the end if it is `cell` itself.

    A cell that is on a stack gives up one of its links, which turns a stretch of the path round.
    Return the side that has the new end. Moving that end to the same cell undoes the move.
    """
    place, top = place_of(cycle, cell), size_of(cycle, side) - 1
    index = place >> 1
    if place == OFF:
        extend(cycle, side, cell)
    elif place & 1 != side:
        cycle.notes[0].work += size_of(cycle, 1 - side) - index
        for moved in range(index, size_of(cycle, 1 - side)):
            push(cycle, side, cell_on(cycle, 1 - side, moved))
        cycle.sizes[uintp(1 - side)] = index
        return 1 - side
    elif index == top:
        retract(cycle, side)
    else:
        cycle.notes[0].work += top - index
        for done in range((top - index) // 2):
            low, high = index + 1 + done, top - done
            low_cell, high_cell = cell_on(cycle, side, low), cell_on(cycle, side, high)
            put(cycle, side, low, high_cell)
            put(cycle, side, high, low_cell)
    return side
