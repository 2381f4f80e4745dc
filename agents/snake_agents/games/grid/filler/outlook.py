"""How far off the next food will be, after a path to this one."""

from typing import NamedTuple

import numpy as np
from numpy import uintp

from snake_agents.games.grid.filler.shape import LaneMap
from snake_env.compiler.jit import compiled
from snake_env.grid.board import EDGE, Board, Params

_SEEN, _AWAITED = EDGE + 2, EDGE + 3


class Outlook(NamedTuple):
    #: The body from the tail to the head, and on along the path.
    trail: np.ndarray
    free_in: np.ndarray
    queue: np.ndarray


def new_outlook(cells: int) -> Outlook:
    return Outlook(*(np.zeros(size, np.int32) for size in (2 * cells, cells, cells + 2)))


@compiled
def mean_distance(
    params: Params, board: Board, lanes: LaneMap, outlook: Outlook, steps: int
) -> float:
    """The mean steps to a free cell after `steps` along the trail, waiting where the body is."""
    trail, free_in, queue = outlook
    state, moved = board.state, steps - params.grow
    length, before_tail = state.length + params.grow, state.clock - state.length + moved
    for cell in range(state.frame):
        value = board.cells[cell]
        free_in[cell] = _SEEN if value >= EDGE else max(value - before_tail, 0)
    for step in range(steps):
        free_in[uintp(trail[state.length + step])] = max(state.clock + step + 1 - before_tail, 0)
    queue[0] = trail[state.length + steps - 1]
    free = unseen = state.room - length
    done, queued, now, total = 0, 1, 0, 0
    while unseen and (done < queued or now <= length):
        now, level = now + 1, range(done, queued)
        done = queued
        for place in level:
            for side in range(2):
                onward = uintp(lanes.onward[uintp(queue[uintp(place)]), side])
                wait = free_in[onward]
                # Written without branches: which cells are free cannot be predicted.
                queue[uintp(queued)] = onward
                queued += wait <= now
                free_in[onward] = _SEEN if wait <= now else max(wait, _AWAITED * (wait < EDGE))
                unseen -= wait == 0
                total += now * (wait == 0)
        if now <= length and free_in[uintp(trail[moved + now - 1])] == _AWAITED:
            queue[uintp(queued)] = trail[moved + now - 1]
            free_in[uintp(queue[uintp(queued)])] = _SEEN
            queued += 1
    return (total + unseen * now) / max(free, 1)
