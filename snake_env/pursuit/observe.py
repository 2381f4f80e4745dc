"""The one observation, in the tank's own frame."""

import math

import numpy as np

from snake_env.compiler.jit import inlined
from snake_env.kit.spatial_index import NONE, nearest, rank_nearest, ranked, squared_gap
from snake_env.pursuit.board import MOUSE_SPEED, Board, Params, in_frame_of, mice_of, tanks_of

MICE = 6
MICE_AT = 6
RIVAL_AT = MICE_AT + 4 * MICE
SIZE = RIVAL_AT + 4
#: Offsets are divided by this, or by their length if that is more.
SCALE = 200.0


@inlined
def observe(params: Params, board: Board, scratch: np.ndarray, out: np.ndarray, i: int) -> None:
    tank, vector = board.entities[params.player], out[i]
    dx, dy = tank.dx, tank.dy
    for quarter in range(4):  # ahead, right, behind, left
        across = (params.width - tank.x if dx > 0 else tank.x) / max(abs(dx), 1e-9)
        down = (params.height - tank.y if dy > 0 else tank.y) / max(abs(dy), 1e-9)
        vector[quarter] = SCALE / (SCALE + min(across, down))
        dx, dy = -dy, dx
    ahead, right = in_frame_of(tank, params.width / 2 - tank.x, params.height / 2 - tank.y)
    to_corner = math.sqrt(params.width**2 + params.height**2) / 2
    vector[4], vector[5] = ahead / to_corner, right / to_corner
    rank_nearest(mice_of(params, board), tank.x, tank.y, NONE, scratch, MICE)
    for place in range(MICE):
        write_entity(board, tank, ranked(scratch, place), vector, MICE_AT + 4 * place)
    rival = nearest(tanks_of(params, board), tank.x, tank.y, params.player)[1]
    write_entity(board, tank, rival, vector, RIVAL_AT)


@inlined
def write_entity(board: Board, tank: np.record, index: int, vector: np.ndarray, at: int) -> None:
    """Write an entity's offset and velocity, or zeros if there is none."""
    if index == NONE:
        vector[at] = vector[at + 1] = vector[at + 2] = vector[at + 3] = 0
        return
    other = board.entities[np.uintp(index)]
    scale = 1 / max(math.sqrt(squared_gap(other, tank.x, tank.y)), SCALE)
    x, y = (other.x - tank.x) * scale, (other.y - tank.y) * scale
    speed = other.speed * (1 / MOUSE_SPEED)
    vector[at], vector[at + 1] = in_frame_of(tank, x, y)
    vector[at + 2], vector[at + 3] = in_frame_of(tank, speed * other.dx, speed * other.dy)
