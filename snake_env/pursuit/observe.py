"""The one observation, in the tank's own frame."""

import math

import numpy as np

from snake_env.engine.jit import inlined
from snake_env.pursuit.board import MOUSE_SPEED, Board, Params, in_frame_of, nearest

MICE = 6
MICE_AT = 6
RIVAL_AT = MICE_AT + 4 * MICE
SIZE = RIVAL_AT + 4
#: Offsets are divided by this, or by their length if that is more.
SCALE = 200.0


@inlined
def observe(params: Params, board: Board, scratch: np.ndarray, out: np.ndarray, i: int) -> None:
    tank, vector, tanks = board.entities[params.player], out[i], len(params.built_in)
    dx, dy = tank.dx, tank.dy
    for quarter in range(4):  # ahead, right, behind, left
        across = (params.width - tank.x if dx > 0 else tank.x) / max(abs(dx), 1e-9)
        down = (params.height - tank.y if dy > 0 else tank.y) / max(abs(dy), 1e-9)
        vector[quarter] = SCALE / (SCALE + min(across, down))
        dx, dy = -dy, dx
    ahead, right = in_frame_of(tank, params.width / 2 - tank.x, params.height / 2 - tank.y)
    to_corner = math.hypot(params.width, params.height) / 2
    vector[4], vector[5] = ahead / to_corner, right / to_corner
    rank = (-1.0, -1)
    for slot in range(MICE):
        rank = nearest(board, params.player, tanks, len(board.entities), rank)
        write_entity(tank, board.entities[rank[1]], rank[0], vector[MICE_AT + 4 * slot :])
    rank = nearest(board, params.player, 0, tanks)
    write_entity(tank, board.entities[rank[1]], rank[0], vector[RIVAL_AT:])


@inlined
def write_entity(tank: np.record, other: np.record, squared: float, vector: np.ndarray) -> None:
    """Its offset and velocity; zeros if it is infinitely far, and so does not exist."""
    scale, speed = max(math.sqrt(squared), SCALE), other.speed / MOUSE_SPEED * (squared < math.inf)
    vector[0], vector[1] = in_frame_of(tank, (other.x - tank.x) / scale, (other.y - tank.y) / scale)
    vector[2], vector[3] = in_frame_of(tank, speed * other.dx, speed * other.dy)
