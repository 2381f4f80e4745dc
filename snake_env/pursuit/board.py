"""How a pursuit is stored. Tanks and mice are entities of one kind, the tanks first."""

import math
from typing import NamedTuple

import numpy as np

from snake_env.compiler.jit import inlined
from snake_env.kit.chase import CHASE, Targets
from snake_env.kit.records import new_records
from snake_env.kit.spatial_index import THING, Grid, Index, new_squares

CAUSES = ("", "time")
PLAYING, TIME = range(len(CAUSES))
SEARCHING, HUNTING, CALM, SCARED, SOCIAL, SHY = range(6)
WANDER, CHASE_IT, EVADE, PLUG_IN = range(4)
TICKS_A_SECOND = 60
TANK_SPEED, TANK_TURN, MOUSE_SPEED, MOUSE_TURN = 2.0, 0.075, 4.25, 0.2
CATCH_WITHIN, FLEE_WITHIN, CALM_BEYOND = 30.0, 80.0, 170.0
#: The turn of each discrete action: forward, left, right.
TURNS = np.array([0.0, -1.0, 1.0])

STATE = np.dtype([("steps", np.int64), ("cause", np.int64)])
ENTITY = np.dtype(
    [
        *THING,
        # angle: clockwise from the x axis, with y down; (dx, dy): the same as a unit vector
        *[(name, float) for name in ("angle", "dx", "dy", "top_speed", "top_turn")],
        # What its behaviour has set, and where its own drift begins.
        *[(name, float) for name in ("turn", "speed", "phase")],
        # target: the entity that its behaviour is about; lives: how often it has come back
        *[(name, np.int32) for name in ("mood", "target", "lives", "score", "caught")],
        # For a mouse: the nearest tank, and the squared distance to it.
        ("tank", np.int32),
        ("to_tank", float),
    ]
)


class Board(NamedTuple):
    """One field, or with a leading axis on each array, a batch."""

    state: np.record
    entities: np.ndarray
    #: For each tank, the memory and the random weights of the built-in rival.
    chases: np.ndarray
    #: The rivals' working arrays.
    work: np.ndarray
    tank_squares: np.ndarray
    mouse_squares: np.ndarray


class Rewards(NamedTuple):
    catch: float
    facing: float


class Params(NamedTuple):
    #: The tank that observes and acts.
    player: int
    #: Whether that tank takes the step's action, as in Gymnasium.
    solo: bool
    #: For each tank, whether the built-in rival steers it.
    built_in: np.ndarray
    #: By mood.
    behaviours: np.ndarray
    width: float
    height: float
    mice: int
    crowd: bool
    max_steps: int
    tank_grid: Grid
    mouse_grid: Grid
    rewards: Rewards


def new_boards(params: Params, count: int) -> Board:
    tanks = len(params.built_in)
    return Board(
        new_records(count, STATE),
        np.zeros((count, tanks + params.mice), ENTITY),
        np.zeros((count, tanks), CHASE),
        np.zeros((count, len(Targets._fields), max(params.mice * (tanks > 1), 1))),
        new_squares(count, params.tank_grid),
        new_squares(count, params.mouse_grid),
    )


@inlined
def tanks_of(params: Params, board: Board) -> Index:
    return Index(params.tank_grid, board.tank_squares, board.entities)


@inlined
def mice_of(params: Params, board: Board) -> Index:
    return Index(params.mouse_grid, board.mouse_squares, board.entities)


@inlined
def in_frame_of(entity: np.record, x: float, y: float) -> tuple[float, float]:
    """A vector as its parts ahead of an entity and to its right."""
    return x * entity.dx + y * entity.dy, y * entity.dx - x * entity.dy


@inlined
def bearing(entity: np.record, x: float, y: float) -> float:
    """The turn after which an entity would head along this vector."""
    ahead, right = in_frame_of(entity, x, y)
    return math.atan2(right, ahead)
