"""How an arena is stored, and the spatial index of all that lies in it.

A snake's head moves, and drops a bone on its track after every bone radius; bones then stay where
they are until the tail takes them. So a step touches only the two ends of a snake. Heads, bones
and pellets are `things`, chained into a list for each square of a coarse grid.
"""

from typing import NamedTuple

import numpy as np
from numpy import int64, uintp

from snake_env.engine.jit import inlined
from snake_env.engine.records import new_records

CAUSES = ("", "wall", "self", "snake", "head_on", "won", "time")
PLAYING, HIT_WALL, HIT_SELF, HIT_SNAKE, HEAD_ON, WON, TIME = range(len(CAUSES))
PELLET = -1
#: A snake's head and first bones always touch each other, so it neither hits nor senses them.
NECK = 4
BONES_FOR_A_PELLET = 3
#: The turn of each discrete action: forward, left, right.
TURNS = np.array([0.0, -1.0, 1.0])

STATE = np.dtype([("steps", int64), ("cause", int64)])
THING = np.dtype([("x", float), ("y", float), ("next", np.int32), ("owner", np.int32)])
SNAKE = np.dtype(
    [
        # angle: clockwise from the x axis, with y down; (dx, dy): the same as a unit vector
        *[(name, float) for name in ("x", "y", "angle", "dx", "dy", "turn", "since_bone")],
        # newest: the slot of the last bone dropped; growth: bones still to be added
        *[(name, np.int32) for name in ("length", "growth", "newest", "score")],
        # What happened on the last step.
        *[(name, np.int32) for name in ("ate", "kills", "cause")],
        ("alive", np.bool_),
    ]
)


class Board(NamedTuple):
    """One arena, or with a leading axis on each array, a batch."""

    state: np.record
    snakes: np.ndarray
    #: Entry 0 ends a list. Then, for each snake, its head and a ring of bones; then the pellets.
    things: np.ndarray
    #: The first thing in each square.
    squares: np.ndarray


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
    max_steps: int
    respawn: bool
    squares_a_unit: float
    rows: int
    columns: int
    rewards: Rewards


class Near(NamedTuple):
    """A walk over the things in a block of squares. It has ended when `thing` is 0."""

    thing: int
    square: int
    row_end: int
    last: int
    span: int


def new_boards(params: Params, count: int) -> Board:
    snakes = len(params.built_in)
    return Board(
        new_records(count, STATE),
        np.zeros((count, snakes), SNAKE),
        np.zeros((count, first_pellet(params) + params.food), THING),
        np.zeros((count, params.rows * params.columns), np.int32),
    )


@inlined
def head_of(params: Params, seat: int) -> int:
    return 1 + seat * params.max_length


@inlined
def first_pellet(params: Params) -> int:
    return head_of(params, len(params.built_in))


@inlined
def bone_of(params: Params, snake: np.record, seat: int, place: int) -> int:
    """The thing `place` bones behind the head, from 1."""
    slot = snake.newest - (place - 1)
    return head_of(params, seat) + 1 + (slot if slot >= 0 else slot + params.max_length - 1)


@inlined
def place_of(params: Params, board: Board, index: int) -> int:
    """How far behind its head a bone is; 0 for the head."""
    seat = board.things[uintp(index)].owner
    slot = index - head_of(params, seat) - 1
    place = board.snakes[uintp(seat)].newest - slot + 1
    return 0 if slot < 0 else place if place > 0 else place + params.max_length - 1


@inlined
def is_obstacle(params: Params, board: Board, index: int, seat: int) -> bool:
    owner = board.things[uintp(index)].owner
    return owner != PELLET and (owner != seat or place_of(params, board, index) >= NECK)


@inlined
def in_frame_of(snake: np.record, x: float, y: float) -> tuple[float, float]:
    """How far a point is ahead of the head, and to its right."""
    x, y = x - snake.x, y - snake.y
    return x * snake.dx + y * snake.dy, y * snake.dx - x * snake.dy


@inlined
def wall_gap(params: Params, x: float, y: float) -> float:
    return min(min(x, params.width - x), min(y, params.height - y))


@inlined
def band(params: Params, coordinate: float, count: int) -> int:
    return min(max(int(coordinate * params.squares_a_unit), 0), count - 1)


@inlined
def square_at(params: Params, x: float, y: float) -> int:
    return band(params, y, params.rows) * params.columns + band(params, x, params.columns)


@inlined
def put(params: Params, board: Board, index: int, owner: int, x: float, y: float) -> None:
    thing, square = board.things[uintp(index)], uintp(square_at(params, x, y))
    thing.x, thing.y, thing.owner, thing.next = x, y, owner, board.squares[square]
    board.squares[square] = index


@inlined
def remove(params: Params, board: Board, index: int) -> None:
    thing = board.things[uintp(index)]
    square = uintp(square_at(params, thing.x, thing.y))
    before = board.squares[square]
    if before == index:
        board.squares[square] = thing.next
        return
    while board.things[uintp(before)].next != index:
        before = board.things[uintp(before)].next
    board.things[uintp(before)].next = thing.next


@inlined
def things_near(params: Params, board: Board, x: float, y: float, reach: float) -> Near:
    """Starts a walk over all things within `reach`, and some beyond."""
    return things_within(params, board, x - reach, y - reach, x + reach, y + reach)


@inlined
def things_within(
    params: Params, board: Board, left: float, top: float, right: float, bottom: float
) -> Near:
    first, last = square_at(params, left, top), square_at(params, right, bottom)
    span = band(params, right, params.columns) - band(params, left, params.columns)
    return _skip_empty(params, board, Near(0, first - 1, first + span, last, span))


@inlined
def things_ahead(
    params: Params, board: Board, snake: np.record, reach: float, behind: float
) -> Near:
    """The same for the half disc ahead of a snake, and a strip `behind` it."""
    back_x, back_y = reach * abs(snake.dy) + behind, reach * abs(snake.dx) + behind
    return things_within(
        params,
        board,
        snake.x - (reach if snake.dx < 0 else min(back_x, reach)),
        snake.y - (reach if snake.dy < 0 else min(back_y, reach)),
        snake.x + (reach if snake.dx > 0 else min(back_x, reach)),
        snake.y + (reach if snake.dy > 0 else min(back_y, reach)),
    )


@inlined
def next_near(params: Params, board: Board, near: Near) -> Near:
    thing = int(int64(board.things[uintp(near.thing)].next))
    return _skip_empty(params, board, Near(thing, near.square, near.row_end, near.last, near.span))


@inlined
def _skip_empty(params: Params, board: Board, near: Near) -> Near:
    thing, square, row_end, last, span = near
    while not thing and square != last:
        square += 1
        if square > row_end:
            row_end += params.columns
            square = row_end - span
        thing = int(int64(board.squares[uintp(square)]))
    return Near(thing, square, row_end, last, span)
