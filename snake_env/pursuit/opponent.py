"""How a tank picks a mouse with the fuzzy chooser. The built-in rivals do, with random weights."""

import math

import numpy as np

from snake_env.compiler.jit import compiled, inlined
from snake_env.kit.chase import Targets, follow_marks, pick_target
from snake_env.kit.fuzzy import Chooser
from snake_env.kit.spatial_index import NONE, next_near, squared_gap, things_near
from snake_env.pursuit.board import TICKS_A_SECOND, Board, Params, bearing, mice_of

#: With times in ticks.
RIVAL = Chooser(devotion=4.0 * TICKS_A_SECOND)


@compiled
def pick_mouse(
    params: Params,
    board: Board,
    seat: int,
    chooser: Chooser,
    notes: np.record,
    targets: Targets,
    is_new: bool,
) -> tuple[int, int]:
    """The entity to chase, or NONE; and how many mice it has listed in `targets`."""
    tank, mice, count = board.entities[seat], mice_of(params, board), 0
    near = things_near(mice, tank.x, tank.y, chooser.reach)
    while near.thing != NONE:
        index, near = near.thing, next_near(mice, near)
        mouse = board.entities[index]
        distance = math.sqrt(squared_gap(mouse, tank.x, tank.y))
        if distance <= chooser.reach:
            targets.distances[count] = distance
            targets.angles[count] = math.degrees(bearing(tank, mouse.x - tank.x, mouse.y - tank.y))
            # A mouse that comes back is a new target.
            targets.marks[count] = mouse.lives * len(board.entities) + index
            count += 1
    follow_marks(notes, targets, count, is_new)
    entry = pick_target(chooser, notes, targets, count, board.state.steps, is_new)
    return (marked(notes.mark, len(board.entities)) if entry >= 0 else NONE), count


@inlined
def marked(mark: float, entities: int) -> int:
    """The entity that has this mark in the targets."""
    return int(mark) % entities
