"""How a colony board is stored, and the small moves that keep its arrays in step.

A cell is an index into a flat frame, whose border of wall is as wide as a snake can see. It holds
what a snake sees there, so that a view is nine copied rows.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uintp

from snake_env.compiler.jit import inlined
from snake_env.engine.rng import Rng, below
from snake_env.kit.records import new_records

LEFT, RIGHT, UP, DOWN, SPLIT = range(5)
#: (down, right) for each heading.
STEPS = np.array([(0, -1), (0, 1), (-1, 0), (1, 0)])
WALL, BODY, HEAD, EMPTY, FOOD = np.array([-0.5, -0.55, -0.6, 0.01, 0.99], np.float32)
SIGHT = 4
PATIENCE = 10
CAUSES = ("", "starved", "time")
PLAYING, STARVED, TIME = range(len(CAUSES))
#: The slot of the first snake of colony 0.
LEARNER = 0

STATE = np.dtype(
    [
        ("births", np.int64),
        # listed: the entries of `roster`; spare: the entries of `free`; mass: food plus snake cells
        *[(name, np.int32) for name in ("steps", "cause", "listed", "spare", "mass", "food")],
        ("leader", np.int64),
    ]
)
COLONY = np.dtype([("snakes", np.int32), ("cells", np.int32)])
SNAKE = np.dtype(
    [
        ("id", np.int64),
        *[(name, np.int32) for name in ("head", "tail", "length", "score")],
        ("colony", np.int16),
        # stacked: the further cells on the tail's square; action: what it will do next
        *[(name, np.int8) for name in ("stacked", "hunger", "heading", "action")],
        # What happened on the last tick.
        *[(name, np.bool_) for name in ("ate", "lost", "stuck")],
    ]
)


class Board(NamedTuple):
    """One board, or with a leading axis on each array, a batch."""

    state: np.record
    cells: np.ndarray
    #: For a snake's cell: four times its colony, plus the heading that leads toward its head.
    marks: np.ndarray
    colonies: np.ndarray
    #: A snake keeps its slot here until the tick after its death.
    snakes: np.ndarray
    #: The slots in use, oldest snake first.
    roster: np.ndarray
    free: np.ndarray
    #: The slots in the order in which they last moved.
    turns: np.ndarray


class Rewards(NamedTuple):
    food: float
    lost: float


class Params(NamedTuple):
    #: The slot of the snake that observes and acts.
    player: int
    #: Whether the game has a learner, and ends with it, as in Gymnasium.
    solo: bool
    #: For each colony, whether the built-in opponent steers it.
    built_in: np.ndarray
    height: int
    width: int
    stride: int
    walls: int
    snakes: int
    mass: int
    max_snakes: int
    slots: int
    max_steps: int
    rewards: Rewards


def new_boards(params: Params, count: int) -> Board:
    frame = (count, (params.height + 2 * SIGHT) * params.stride)
    return Board(
        new_records(count, STATE),
        np.zeros(frame, np.float32),
        np.zeros(frame, np.int16),
        np.zeros((count, len(params.built_in)), COLONY),
        np.zeros((count, params.slots), SNAKE),
        *(np.zeros((count, params.slots), np.int32) for _ in range(3)),
    )


@inlined
def offset(stride: int, heading: int) -> int:
    """What a step in this direction adds to a cell."""
    return (2 * (heading & 1) - 1) * (stride if heading & 2 else 1)


@inlined
def cell_at(params: Params, row: Any, column: Any) -> Any:
    return (row + SIGHT) * params.stride + column + SIGHT


@inlined
def toward_head(params: Params, board: Board, cell: int) -> int:
    return cell + offset(params.stride, board.marks[uintp(cell)] & 3)


@inlined
def snake_at(board: Board, place: int) -> np.record:
    """The snake at this place in the roster."""
    return board.snakes[uintp(board.roster[uintp(place)])]


@inlined
def own_snake(params: Params, board: Board) -> np.record:
    return board.snakes[uintp(params.player)]


@inlined
def add_snake(board: Board, colony: int, head: int, tail: int, length: int) -> np.record:
    state = board.state
    state.spare -= 1
    board.roster[state.listed] = board.free[state.spare]
    snake = snake_at(board, state.listed)
    snake.id, snake.colony, snake.score = state.births, colony, 0
    snake.head, snake.tail, snake.length = head, tail, length
    snake.ate = snake.lost = snake.stuck = False
    state.listed += 1
    state.births += 1
    board.colonies[colony].snakes += 1
    board.cells[uintp(head)] = HEAD
    return snake


@inlined
def strike_off_dead(board: Board) -> None:
    state, kept = board.state, 0
    for place in range(state.listed):
        if snake_at(board, place).length:
            board.roster[uintp(kept)] = board.roster[place]
            kept += 1
        else:
            board.free[state.spare] = board.roster[place]
            state.spare += 1
    state.listed = kept


@inlined
def push_head(board: Board, snake: np.record, cell: int) -> None:
    board.cells[uintp(snake.head)], board.cells[uintp(cell)] = BODY, HEAD
    board.marks[uintp(snake.head)] = board.marks[uintp(cell)] = 4 * snake.colony + snake.heading
    snake.head = cell


@inlined
def pull_tail(params: Params, board: Board, snake: np.record) -> None:
    if snake.stacked:
        snake.stacked -= 1
    else:
        board.cells[uintp(snake.tail)] = EMPTY
        snake.tail = toward_head(params, board, snake.tail)


@inlined
def random_cell(params: Params, board: Board, rng: Rng, content: np.float32) -> int:
    """A cell with this content. There must be one."""
    first, span = cell_at(params, 0, 0), params.height * params.stride
    while True:
        cell = first + below(rng, span)
        if board.cells[uintp(cell)] == content:
            return cell
