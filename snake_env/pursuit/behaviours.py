"""How entities move. A behaviour gives a turn and a speed, which the rules hold to the limits."""

import math

import numpy as np

from snake_env.engine.jit import inlined
from snake_env.pursuit.board import CHASE_IT, EVADE, Params, bearing

_WANDER_SPEED, _DRIFT, _PULL = 0.25, 0.15, 0.3


@inlined
def behave(
    params: Params, behaviour: int, entity: np.record, target: np.record, steps: int
) -> tuple[float, float]:
    if behaviour == CHASE_IT:
        return bearing(entity, target.x - entity.x, target.y - entity.y), entity.top_speed
    if behaviour == EVADE:
        return bearing(entity, entity.x - target.x, entity.y - target.y), entity.top_speed
    return wander(params, entity, steps)


@inlined
def wander(params: Params, entity: np.record, steps: int) -> tuple[float, float]:
    """Slow and drifting, and the farther from the middle, the more drawn to it."""
    drift = wave(steps / 173 + entity.phase) + wave(steps / 67 + 7 * entity.phase)
    x, y = params.width / 2 - entity.x, params.height / 2 - entity.y
    pull = _PULL * entity.top_turn * 4 * (x * x + y * y) / min(params.width, params.height) ** 2
    turn = _DRIFT * entity.top_turn * drift / 2 + min(max(bearing(entity, x, y), -pull), pull)
    return turn, _WANDER_SPEED * entity.top_speed


@inlined
def wave(cycles: float) -> float:
    """A triangle wave between -1 and 1."""
    return 4 * abs(cycles - math.floor(cycles) - 0.5) - 1
