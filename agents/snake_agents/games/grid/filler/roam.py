"""The last resort against hunger: random walks, on which the body moves along, to a safe meal.

They find meals that take several laps to prepare, as in a maze.
"""

from typing import NamedTuple

import numpy as np
from numpy import uintp

from snake_agents.games.grid.scratch import Scratch, is_safe
from snake_env.compiler.jit import compiled
from snake_env.engine.rng import Rng, below, uniform
from snake_env.grid.board import FOOD, Board, Params, neighbour

_STEP = np.dtype([("cell", np.int32), ("held", np.int32)])


class Walk(NamedTuple):
    #: The board's cells, with the walk on them. Those that the tail left stay marked.
    cells: np.ndarray
    #: The cell after each step, and what it held.
    steps: np.ndarray
    headings: np.ndarray


def new_walk(cells: int) -> Walk:
    return Walk(np.zeros(cells, np.int32), np.zeros(cells + 1, _STEP), np.zeros(cells, np.uint8))


@compiled
def roam(
    params: Params,
    board: Board,
    walk: Walk,
    scratch: Scratch,
    rng: Rng,
    budget: int,
    path: np.ndarray,
) -> int:
    """Write the shortest path found in `budget` steps, and return its length; 0 if none is."""
    state, cells, steps = board.state, walk.cells, walk.steps
    for cell in range(state.frame):
        cells[cell] = board.cells[cell]
    steps[0].cell = state.head
    depth, found, longest = 0, 0, min(state.patience - state.hunger, len(walk.headings))
    while budget > 0 and longest:
        draw, most, cell, budget = below(rng, 2**32), -1, 0, budget - 1
        for heading in range(4 * (depth < longest)):
            onward = neighbour(params, board, steps[uintp(depth)].cell, heading)
            is_free = cells[uintp(onward)] <= state.clock - state.length + depth + 1
            if is_free and draw >> 8 * heading & 255 > most:
                most, cell, walk.headings[uintp(depth)] = draw >> 8 * heading & 255, onward, heading
        if cell and cells[uintp(cell)] != FOOD:
            depth += 1
            steps[uintp(depth)].cell, steps[uintp(depth)].held = cell, cells[uintp(cell)]
            cells[uintp(cell)] = state.clock + depth
            continue
        if cell:
            budget -= (state.frame + depth) // 8
            if is_safe(params, board, scratch, walk.headings[: depth + 1]):
                found, longest = depth + 1, depth
                for step in range(found):
                    path[step] = walk.headings[step]
        # Mostly back a few steps, but often enough a long way to leave any trap.
        luck = 1 - uniform(rng)
        for _ in range(min(depth, int(1 / (luck * luck**0.5)))):
            cells[uintp(steps[uintp(depth)].cell)] = steps[uintp(depth)].held
            depth -= 1
    return found
