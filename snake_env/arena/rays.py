"""The fan of rays, each of which tells how near the first wall and the first bone on it are."""

import math

import numpy as np
from numpy import float32, uintp

from snake_env.arena.board import Board, Params, sight
from snake_env.arena.stretches import Look, next_stretch, stretches_near
from snake_env.compiler.jit import compiled_with
from snake_env.kit.spatial_index import NONE

RAYS, _DEGREES_APART = 15, 15
# With one ray to spare they fill whole vector registers.
_ANGLES = np.radians(_DEGREES_APART * (np.arange(RAYS + 1) - RAYS // 2))
_AHEAD, _RIGHT = np.cos(_ANGLES), np.sin(_ANGLES)
_AHEAD_32, _RIGHT_32 = _AHEAD.astype(float32), _RIGHT.astype(float32)
# A point's share, right / (|ahead| + |right|), tells its bearing without an arc tangent.
_STEPS = 128
_SHARES = (np.arange(2 * _STEPS + 1) + 0.5) / _STEPS - 1
_BEARINGS = np.degrees(np.arctan2(_SHARES, np.outer([1, -1], 1 - abs(_SHARES))))
#: By whether a point is behind, and by its share: the ray that is nearest, to half a degree.
_NEAREST_RAY = (np.round(_BEARINGS / _DEGREES_APART) + RAYS // 2).clip(0, RAYS - 1).astype(np.uint8)
# From these many radii on, a bone can meet only that ray; only that ray and its two neighbours.
_ONE_RAY, _THREE_RAYS = 8.2, 2.7

# With these, `min` and `max` take one instruction and no branch.
_fast = compiled_with(forceinline=True, fastmath=("nnan", "nsz", "contract"))


@_fast
def cast_at_walls(params: Params, snake: np.record, vector: np.ndarray) -> None:
    """Write each ray's nearness to a wall into the first `RAYS` entries."""
    reach, heading_x, heading_y = sight(params), float32(snake.dx), float32(snake.dy)
    left, right = times(reach, snake.x), times(reach, params.width - snake.x)
    top, bottom = times(reach, snake.y), times(reach, params.height - snake.y)
    for ray in range(len(vector[: RAYS + 1])):  # a constant length would be unrolled instead
        dx = _AHEAD_32[ray] * heading_x - _RIGHT_32[ray] * heading_y
        dy = _AHEAD_32[ray] * heading_y + _RIGHT_32[ray] * heading_x
        most = max(max(dx * right, -dx * left), max(dy * bottom, -dy * top))
        vector[ray] = float32(1) - float32(1) / max(most, float32(1))
    vector[RAYS] = 0


@_fast
def times(reach: float, gap: float) -> float32:
    """How many times the gap to a wall goes into the reach."""
    return float32(reach) / max(float32(gap), float32(1e-9))


@_fast
def cast_at_bones(params: Params, board: Board, vector: np.ndarray) -> None:
    """Write each ray's nearness to a bone into the next `RAYS` entries, which must be 0."""
    snake, radius = board.snakes[uintp(params.player)], params.radius
    look, dx, dy = Look(snake.x, snake.y, sight(params) + radius, params.player), snake.dx, snake.dy
    stretch = stretches_near(params, board, look)
    while stretch.owner != NONE:
        for bone in range(stretch.start, stretch.stop):
            x, y = board.bones[bone].x - look.x, board.bones[bone].y - look.y
            ahead, right = x * dx + y * dy, y * dx - x * dy
            # Most of its own bones lie behind the fan.
            if min(ahead + 0.3 * abs(right) + 1.1 * radius, look.reach**2 - x * x - y * y) > 0:
                cast_at_bone(params, ahead, right, vector)
        stretch = next_stretch(params, board, look, stretch.rest)


@_fast
def cast_at_bone(params: Params, ahead: float, right: float, vector: np.ndarray) -> None:
    squared = ahead * ahead + right * right
    share = float32(right) / float32(abs(ahead) + abs(right) + 1e-9)
    nearest = int(_NEAREST_RAY[uintp(ahead < 0), uintp((share + float32(1)) * float32(_STEPS))])
    if squared > (_ONE_RAY * params.radius) ** 2:
        cast_ray(params, ahead, right, uintp(nearest), vector)
        return
    spread = 1 if squared > (_THREE_RAYS * params.radius) ** 2 else RAYS
    for ray in range(uintp(max(nearest - spread, 0)), uintp(min(nearest + spread + 1, RAYS))):
        if ahead * _AHEAD[ray] + right * _RIGHT[ray] > 0:
            cast_ray(params, ahead, right, ray, vector)


@_fast
def cast_ray(
    params: Params, ahead: float, right: float, ray: int | np.uintp, vector: np.ndarray
) -> None:
    along = ahead * _AHEAD[ray] + right * _RIGHT[ray]
    across = right * _AHEAD[ray] - ahead * _RIGHT[ray]
    half_chord_squared = float32(params.radius**2 - across**2)
    depth = float32(along) - math.sqrt(abs(half_chord_squared))
    nearness = min(float32(1) - depth * float32(1 / sight(params)), float32(1))
    # For a ray that misses, the square is negative, which hides its nearness without a branch.
    nearness = min(nearness, half_chord_squared * float32(1e20))
    vector[uintp(RAYS) + ray] = max(vector[uintp(RAYS) + ray], nearness)
