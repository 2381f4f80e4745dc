"""How entities move. A behaviour gives a turn and a speed, which the rules hold to the limits."""

import math

import numpy as np

from snake_env.compiler.jit import inlined
from snake_env.pursuit.board import EVADE, WANDER, Params, bearing, in_frame_of

_WANDER_SPEED, _DRIFT, _PULL = 0.25, 0.15, 0.3


@inlined
def behave(
    params: Params, behaviour: int, entity: np.record, target: np.record, steps: int
) -> tuple[float, float]:
    if behaviour == WANDER:
        return wander(params, entity, steps)
    x, y = target.x - entity.x, target.y - entity.y
    if behaviour == EVADE:
        x, y = entity.x - target.x, entity.y - target.y
    return turn_toward(entity, x, y, entity.top_turn), entity.top_speed


@inlined
def turn_toward(entity: np.record, x: float, y: float, most: float) -> float:
    """The bearing of this vector, held to `most` either way."""
    ahead, right = in_frame_of(entity, x, y)
    # Most bearings are plainly past the limit, and need no arc tangent: below 1, tan x < x + x².
    if most < 1 and abs(right) > ahead * (most + most * most):
        return math.copysign(most, right)
    return min(max(bearing(entity, x, y), -most), most)


@inlined
def wander(params: Params, entity: np.record, steps: int) -> tuple[float, float]:
    """Slow and drifting, and the farther from the middle, the more drawn to it."""
    drift = wave(steps / 173 + entity.phase) + wave(steps / 67 + 7 * entity.phase)
    x, y = params.width / 2 - entity.x, params.height / 2 - entity.y
    pull = _PULL * entity.top_turn * 4 * (x * x + y * y) / min(params.width, params.height) ** 2
    turn = _DRIFT * entity.top_turn * drift / 2 + turn_toward(entity, x, y, pull)
    return turn, _WANDER_SPEED * entity.top_speed


@inlined
def wave(cycles: float) -> float:
    """A triangle wave between -1 and 1."""
    return 4 * abs(cycles - math.floor(cycles) - 0.5) - 1
