"""How a battle board is stored, and the small moves that keep its arrays in step.

A cell is `y * width + x`. As in Battlesnake, x runs right and y runs up.
"""

from typing import NamedTuple

import numpy as np
from numpy import uintp

from snake_env.compiler.jit import inlined
from snake_env.kit.records import new_records

#: The directions. `direction ^ 2` is the opposite one.
UP, RIGHT, DOWN, LEFT = range(4)
DIRECTIONS = ("up", "right", "down", "left")
#: (x, y) for each direction.
STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))
#: What a cell holds, if not a snake's seat plus one.
EMPTY, FOOD = 0, -1
#: The neighbour of a cell beyond a wall.
OFF = -1
FULL_HEALTH = 100
CAUSES = ("", "wall", "self", "snake", "head_on", "starved", "hazard", "won", "time")
PLAYING, WALL, SELF, SNAKE, HEAD_ON, STARVED, HAZARD, WON, TIME = range(len(CAUSES))

STATE = np.dtype(
    [
        # steps: since the reset; turn: also those before a position that it started from
        *[(name, np.int64) for name in ("steps", "turn")],
        # food: the entries of `foods`; starters: the seats from this one on are empty
        *[(name, np.int16) for name in ("cause", "food", "starters", "living")],
        # The edges of the royale's safe rectangle. They cross once nothing is safe.
        *[(name, np.int16) for name in ("top", "right", "bottom", "left")],
        # Whether it began with one snake, and so goes on until that one is out.
        ("alone", np.bool_),
    ]
)
SNAKE_RECORD = np.dtype(
    [
        ("score", np.int64),
        # front: where `bodies` has the head
        *[(name, np.int16) for name in ("head", "front", "health")],
        # stacked: how many of the `length` cells are further copies of the last one
        *[(name, np.int16) for name in ("length", "stacked")],
        # heading: the direction of its last move, at first up; move: that of its next
        *[(name, np.int8) for name in ("heading", "move")],
        ("alive", np.bool_),
        # What happened on the last turn.
        ("ate", np.bool_),
        *[(name, np.int8) for name in ("cause", "kills")],
    ]
)


class Board(NamedTuple):
    """One board, or with a leading axis on each array, a batch."""

    state: np.record
    cells: np.ndarray
    #: For a snake's cell, where `bodies` has it.
    places: np.ndarray
    #: How many times each cell is listed as a hazard.
    hazards: np.ndarray
    #: The cells with food, oldest first.
    foods: np.ndarray
    #: By seat. A snake that is out keeps its last body, but is not in `cells`.
    snakes: np.ndarray
    #: By seat, a ring of cells that `segment` reads.
    bodies: np.ndarray


class Rewards(NamedTuple):
    win: float
    death: float
    food: float
    kill: float
    step: float


class Params(NamedTuple):
    #: The seat that observes and acts.
    player: int
    #: Whether the game has a learner, and ends with it, as in Gymnasium.
    solo: bool
    #: For each seat, whether the built-in opponent steers it.
    built_in: np.ndarray
    #: Whether actions are directions, rather than turns.
    absolute: bool
    height: int
    width: int
    #: For each cell, its neighbour in each direction or OFF, and then its x and y.
    links: np.ndarray
    wrap: bool
    royale: bool
    constrictor: bool
    min_food: int
    food_chance: int
    hazard_damage: int
    shrink_every: int
    max_steps: int
    #: A board to start from, as `position.py` packs it. If it is empty, a start is drawn.
    position: np.ndarray
    rewards: Rewards


def new_boards(params: Params, count: int) -> Board:
    area, seats = params.height * params.width, len(params.built_in)
    return Board(
        new_records(count, STATE),
        np.zeros((count, area), np.int8),
        np.zeros((count, area), np.int16),
        np.zeros((count, area), np.uint8),
        np.zeros((count, area), np.int16),
        np.zeros((count, seats), SNAKE_RECORD),
        np.zeros((count, seats, 1 << area.bit_length()), np.int16),
    )


def links_for(height: int, width: int, wrap: bool) -> np.ndarray:
    y, x = np.divmod(np.arange(height * width), width)
    columns = []
    for right, up in STEPS:
        is_on = (x + right >= 0) & (x + right < width) & (y + up >= 0) & (y + up < height)
        columns.append(np.where(is_on | wrap, (y + up) % height * width + (x + right) % width, OFF))
    return np.column_stack([*columns, x, y]).astype(np.int16)


@inlined
def neighbour(params: Params, cell: int, direction: int) -> int:
    return params.links[uintp(cell), uintp(direction)]


@inlined
def point_of(params: Params, cell: int) -> tuple[int, int]:
    return params.links[uintp(cell), 4], params.links[uintp(cell), 5]


@inlined
def way_between(params: Params, cell: int, other: int) -> tuple[int, int]:
    """The shortest way right and up, over the edges if they join."""
    (x, y), (other_x, other_y) = point_of(params, cell), point_of(params, other)
    right, up = other_x - x, other_y - y
    if params.wrap:
        right -= params.width * (int(2 * right > params.width) - int(2 * right < -params.width))
        up -= params.height * (int(2 * up > params.height) - int(2 * up < -params.height))
    return right, up


@inlined
def distance(params: Params, cell: int, other: int) -> int:
    right, up = way_between(params, cell, other)
    return abs(right) + abs(up)


@inlined
def own_snake(params: Params, board: Board) -> np.record:
    return board.snakes[uintp(params.player)]


@inlined
def span(snake: np.record) -> int:
    """How many different cells a snake covers."""
    return snake.length - snake.stacked


@inlined
def segment(board: Board, seat: int, place: int) -> int:
    """A snake's cell at a place below its `span`. The head's is 0."""
    ring = board.snakes[uintp(seat)].front + place
    return board.bodies[uintp(seat), uintp(ring & (board.bodies.shape[1] - 1))]


@inlined
def push_head(board: Board, seat: int, cell: int) -> None:
    """Move the head to this cell, without marking it as the snake's: the move may be fatal."""
    snake = board.snakes[uintp(seat)]
    snake.front = (snake.front - 1) & (board.bodies.shape[1] - 1)
    snake.head = board.bodies[uintp(seat), uintp(snake.front)] = cell
    snake.length += 1


@inlined
def claim_head(board: Board, seat: int) -> None:
    snake = board.snakes[uintp(seat)]
    board.cells[uintp(snake.head)], board.places[uintp(snake.head)] = seat + 1, snake.front


@inlined
def pull_tail(board: Board, seat: int) -> None:
    snake = board.snakes[uintp(seat)]
    snake.length -= 1
    if snake.stacked:
        snake.stacked -= 1
    else:
        board.cells[uintp(segment(board, seat, snake.length))] = EMPTY


@inlined
def grow(snake: np.record) -> None:
    snake.length += 1
    snake.stacked += 1


@inlined
def add_food(board: Board, cell: int) -> None:
    board.cells[uintp(cell)], board.foods[uintp(board.state.food)] = FOOD, cell
    board.state.food += 1


@inlined
def remove_food(board: Board, cell: int) -> None:
    kept = 0
    for place in range(board.state.food):
        board.foods[uintp(kept)] = board.foods[place]
        kept += board.foods[place] != cell
    board.cells[uintp(cell)], board.state.food = EMPTY, kept


@inlined
def is_blocked(board: Board, cell: int) -> bool:
    """Whether this is a wall, or a body that will still be there after the next move."""
    if cell == OFF:
        return True
    seat = board.cells[uintp(cell)] - 1
    return seat >= 0 and (
        board.snakes[uintp(seat)].stacked > 0
        or segment(board, seat, board.snakes[uintp(seat)].length - 1) != cell
    )


@inlined
def count_exits(params: Params, board: Board, cell: int, heading: int) -> int:
    """The ways on from a cell that a head enters in this direction."""
    exits = 0
    for turn in range(-1, 2):
        exits += not is_blocked(board, neighbour(params, cell, (heading + turn) & 3))
    return exits


@inlined
def is_hazard(board: Board, cell: int) -> bool:
    return board.hazards[uintp(cell)] > 0


@inlined
def health_after(params: Params, board: Board, snake: np.record, cell: int) -> int:
    """The snake's health once it has moved to this cell."""
    if board.cells[uintp(cell)] == FOOD:
        return FULL_HEALTH
    left = snake.health - 1 - params.hazard_damage * board.hazards[uintp(cell)]
    return min(max(left, 0), FULL_HEALTH)


@inlined
def is_deadly(params: Params, board: Board, snake: np.record, cell: int) -> bool:
    """Whether a move to this cell dies at once, if the others play on. A head may come too."""
    return is_blocked(board, cell) or health_after(params, board, snake, cell) == 0


@inlined
def nearest_food(params: Params, board: Board, cell: int) -> int:
    """The cell of the nearest food or, with no food, the middle of the safe rectangle."""
    nearest, least = middle(params, board), params.width + params.height
    for place in range(board.state.food):
        steps = distance(params, cell, board.foods[place])
        if steps < least:
            nearest, least = board.foods[place], steps
    return nearest


@inlined
def middle(params: Params, board: Board) -> int:
    state = board.state
    x, y = (state.left + state.right) >> 1, (state.bottom + state.top) >> 1
    return max(y, 0) * params.width + max(x, 0)


@inlined
def longest_beside(params: Params, board: Board, seat: int, cell: int) -> int:
    """The length of the longest rival whose head is one move from this cell, or 0."""
    longest = 0
    for other in range(board.state.starters):
        rival = board.snakes[other]
        if rival.alive and other != seat and distance(params, rival.head, cell) == 1:
            longest = max(longest, rival.length)
    return longest
