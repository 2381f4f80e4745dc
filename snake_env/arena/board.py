"""How an arena is stored.

A snake's head drops a bone on its track after every bone radius, and the bone stays there until
the tail takes it. So a step touches only the two ends of a snake. Heads and pellets each have a
spatial index. Bones are indexed by sections, each a stretch of one snake.
"""

from typing import NamedTuple

import numpy as np
from numpy import int64

from snake_env.compiler.jit import inlined
from snake_env.kit.records import new_records
from snake_env.kit.spatial_index import THING, Grid, Index, new_squares

CAUSES = ("", "wall", "self", "snake", "head_on", "won", "time")
PLAYING, HIT_WALL, HIT_SELF, HIT_SNAKE, HEAD_ON, WON, TIME = range(len(CAUSES))
#: A snake's head and first bones always touch each other, so it neither hits nor senses them.
NECK = 4
BONES_FOR_A_PELLET = 3
BONES_A_SECTION = 32
#: The turn of each discrete action: forward, left, right.
TURNS = np.array([0.0, -1.0, 1.0])

STATE = np.dtype([("steps", int64), ("cause", int64), ("pellets_dropped", int64)])
BONE = np.dtype([("x", float), ("y", float)])
#: Its `count` bones begin `first` places behind the head, and are within `reach` of (x, y).
SECTION = np.dtype(
    [*THING, ("reach", float), *[(name, int64) for name in ("owner", "first", "count")]]
)
#: order: of pellets that are eaten at once, the one with the least is replaced first.
PELLET = np.dtype([*THING, ("order", int64)])
SNAKE = np.dtype(
    [
        *THING,
        # angle: clockwise from the x axis, with y down; (dx, dy): the same as a unit vector
        *[(name, float) for name in ("angle", "dx", "dy", "turn", "since_bone")],
        # Its place in `bones`. The snake's other bones come before it, the tail first.
        ("head", int64),
        # growth: bones still to be added; the last three: what happened on the last step
        *[(name, np.int32) for name in ("length", "growth", "score", "ate", "kills", "cause")],
        ("alive", np.bool_),
    ]
)


class Board(NamedTuple):
    """One arena, or with a leading axis on each array, a batch."""

    state: np.record
    snakes: np.ndarray
    #: These two have an equal share for each seat.
    sections: np.ndarray
    bones: np.ndarray
    pellets: np.ndarray
    head_squares: np.ndarray
    section_squares: np.ndarray
    pellet_squares: np.ndarray


class Rewards(NamedTuple):
    food: float
    kill: float
    death: float


class Params(NamedTuple):
    #: The seat that observes and acts.
    player: int
    #: Whether the game ends with that seat's snake, as in Gymnasium.
    solo: bool
    #: For each seat, whether the built-in opponent steers it.
    built_in: np.ndarray
    width: float
    height: float
    radius: float
    speed: float
    turn_rate: float  # radians
    sensor_radius: float
    food: int
    start_length: int
    max_length: int
    #: A snake's share of `bones`.
    room: int
    max_steps: int
    respawn: bool
    head_grid: Grid
    section_grid: Grid
    pellet_grid: Grid
    rewards: Rewards


def room_for(max_length: int) -> int:
    """A snake's share of `bones`: whole sections, with enough spare that it is seldom copied."""
    return (max_length * 5 // 4 // BONES_A_SECTION + 1) * BONES_A_SECTION


def new_boards(params: Params, count: int) -> Board:
    snakes = len(params.built_in)
    return Board(
        new_records(count, STATE),
        np.zeros((count, snakes), SNAKE),
        np.zeros((count, snakes * params.room // BONES_A_SECTION), SECTION),
        np.zeros((count, snakes * params.room), BONE),
        np.zeros((count, params.food), PELLET),
        new_squares(count, params.head_grid),
        new_squares(count, params.section_grid),
        new_squares(count, params.pellet_grid),
    )


@inlined
def heads_of(params: Params, board: Board) -> Index:
    """The index of the living snakes' heads."""
    return Index(params.head_grid, board.head_squares, board.snakes)


@inlined
def sections_of(params: Params, board: Board) -> Index:
    return Index(params.section_grid, board.section_squares, board.sections)


@inlined
def pellets_of(params: Params, board: Board) -> Index:
    return Index(params.pellet_grid, board.pellet_squares, board.pellets)


@inlined
def sight(params: Params) -> float:
    """How far the rays and the picture reach."""
    return 2 * params.sensor_radius


@inlined
def in_frame_of(snake: np.record, x: float, y: float) -> tuple[float, float]:
    """How far a point is ahead of the head, and to its right."""
    x, y = x - snake.x, y - snake.y
    return x * snake.dx + y * snake.dy, y * snake.dx - x * snake.dy


@inlined
def wall_gap(params: Params, x: float, y: float) -> float:
    return min(min(x, params.width - x), min(y, params.height - y))
