"""How a tank picks a mouse with the fuzzy chooser. The built-in rivals do, with random weights."""

import math

import numpy as np

from snake_env.engine.chase import Targets, pick_target
from snake_env.engine.fuzzy import Chooser
from snake_env.engine.jit import compiled
from snake_env.pursuit.board import TICKS_A_SECOND, Board, Params, bearing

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
) -> int:
    """The entity to chase, or -1."""
    tank, tanks = board.entities[seat], len(params.built_in)
    for slot in range(params.mice):
        mouse = board.entities[tanks + slot]
        x, y = mouse.x - tank.x, mouse.y - tank.y
        targets.distances[slot], targets.marks[slot] = math.sqrt(x * x + y * y), mouse.lives
        in_reach = targets.distances[slot] <= chooser.reach
        targets.angles[slot] = math.degrees(bearing(tank, x, y)) if in_reach else 0.0
    slot = pick_target(chooser, notes, targets, params.mice, board.state.steps, is_new)
    return tanks + slot if slot >= 0 else -1
