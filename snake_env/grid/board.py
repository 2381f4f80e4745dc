"""How a board is stored, and the small moves that keep its arrays in step.

A cell is an index into a flat frame that has a border of EDGE round the playing field. A body
cell holds the tick at which the head entered it. So a step touches only the head and the tail,
and one subtraction tells how soon any cell is free.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64, uintp

from snake_env.compiler.intrinsics import popcount
from snake_env.compiler.jit import inlined
from snake_env.compiler.prefetch import prefetch
from snake_env.engine.rng import Rng, below
from snake_env.kit.records import new_records

UP, RIGHT, DOWN, LEFT = range(4)
FOOD, EMPTY, EDGE, WALL = -1, 0, 2**30, 2**30 + 1
CAUSES = ("", "wall", "self", "starved", "won")
PLAYING, HIT_WALL, HIT_SELF, STARVED, WON = range(len(CAUSES))
NEVER = 2**63 - 1
NO_LEVEL = -1
# A multiple of every ring size, so that winding the clock back by it moves nothing in `body`.
CLOCK_REWIND = 2**28

STATE = np.dtype(
    [
        *[(name, np.int64) for name in ("hunger", "patience", "level")],
        *[(name, np.int32) for name in ("height", "width", "stride", "frame", "ring_mask")],
        # room: the cells that are not wall
        *[(name, np.int32) for name in ("room", "clock", "head", "heading", "length")],
        # Each step writes `cause` and then reads `score`, which is slow if they are neighbours.
        *[(name, np.int32) for name in ("food_count", "score", "track_length", "cause")],
    ]
)


class Board(NamedTuple):
    """One board, or with a leading axis on each array, a batch."""

    state: np.record
    cells: np.ndarray
    #: A ring of the cells that the head has entered, by tick.
    body: np.ndarray
    #: A bit for each EMPTY cell.
    vacant: np.ndarray
    foods: np.ndarray


class Rewards(NamedTuple):
    food: float
    death: float
    win: float
    step: float
    approach: float
    stray: float


class Params(NamedTuple):
    #: The boards that an episode can start from. One with no snake has a track in `body`.
    layouts: Board
    walls: int
    food: int
    #: One of the generators in `generate`, and the numbers of its levels.
    layout: int
    start_level: int
    #: With 0, each board plays the level whose number it holds.
    num_levels: int
    #: As `choice_of` makes it, for the layouts or the generated levels. It may have no rows.
    choice: np.ndarray
    start_length: int
    win_score: int
    grow: bool
    wrap: bool
    sticky: float
    absolute: bool
    #: The option `view`. Numba takes any field of that name for the method of arrays.
    sight: int
    show_food_every: int
    rewards: Rewards


def ring_size(cells: int) -> int:
    return 1 << (cells - 1).bit_length()


def new_boards(count: int, frame: int, ring: int, foods: int) -> Board:
    return Board(
        state=new_records(count, STATE),
        cells=np.zeros((count, frame), np.int32),
        body=np.zeros((count, ring), np.int32),
        vacant=np.zeros((count, (frame + 63) // 64), uint64),
        foods=np.zeros((count, foods), np.int32),
    )


@inlined
def copy_board(source: Board, target: Board) -> None:
    """Copy one board onto another, whose arrays must be at least as large."""
    old, new = source.state, target.state
    new.height, new.width, new.stride, new.frame = old.height, old.width, old.stride, old.frame
    new.ring_mask, new.room, new.patience = old.ring_mask, old.room, old.patience
    new.clock, new.head, new.heading, new.length = old.clock, old.head, old.heading, old.length
    new.food_count, new.score = old.food_count, old.score
    new.hunger, new.cause, new.level = old.hunger, old.cause, old.level
    for cell in range(len(source.cells)):
        target.cells[cell] = source.cells[cell]
    for word in range(len(source.vacant)):
        target.vacant[word] = source.vacant[word]
    for tick in range(old.clock - old.length + 1, old.clock + 1):
        target.body[uintp(tick & old.ring_mask)] = source.body[uintp(tick & old.ring_mask)]
    for slot in range(uintp(old.food_count)):
        target.foods[slot] = source.foods[slot]


@inlined
def prefetch_near_head(params: Params, board: Board) -> None:
    """Prefetch the rows that the snake sees, and the ends of its body."""
    state = board.state
    for row in range(-3, 4):
        prefetch(board.cells, state.head + row * state.stride)
    prefetch(board.body, state.clock & state.ring_mask)
    prefetch(board.body, (state.clock - state.length + 1) & state.ring_mask)
    prefetch(board.vacant, state.head >> 6)


@inlined
def content(board: Board, cell: int) -> int:
    return board.cells[uintp(cell)]  # an unsigned index skips Numba's test for negative ones


@inlined
def position(board: Board, cell: int) -> tuple[int, int]:
    """Row and column, from 0."""
    row = int(np.int64(np.uint32(cell) // np.uint32(board.state.stride)))
    return row - 1, cell - row * board.state.stride - 1


@inlined
def cell_at(board: Board, row: int, column: int) -> int:
    return (row + 1) * board.state.stride + column + 1


@inlined
def offset(board: Board, heading: int) -> int:
    """What a step in this direction adds to a cell."""
    return 2 - heading if heading & 1 else (heading - 1) * board.state.stride


@inlined
def neighbour(params: Params, board: Board, cell: int, heading: int) -> int:
    step = offset(board, heading)
    if params.wrap and content(board, cell + step) == EDGE:
        return cell + step - step * (board.state.width if heading & 1 else board.state.height)
    return cell + step


@inlined
def free_in(board: Board, cell: int) -> int:
    """The first step from now on which the head may enter: 1 for the tail, less for a free cell."""
    return content(board, cell) - (board.state.clock - board.state.length)


@inlined
def segment(board: Board, place: int) -> int:
    """The body cell `place` cells behind the head."""
    return board.body[uintp((board.state.clock - place) & board.state.ring_mask)]


@inlined
def tail(board: Board) -> int:
    return segment(board, board.state.length - 1)


@inlined
def bit(cell: int) -> np.uint64:
    return uint64(1) << uint64(cell & 63)


@inlined
def fill(board: Board, cell: int, value: int) -> None:
    board.cells[uintp(cell)] = value
    board.vacant[uintp(cell >> 6)] &= ~bit(cell)


@inlined
def push_head(board: Board, cell: int) -> None:
    state = board.state
    if state.clock == 2 * CLOCK_REWIND:  # ticks must stay below EDGE
        for place in range(state.length):
            board.cells[segment(board, place)] -= CLOCK_REWIND
        state.clock -= CLOCK_REWIND
    state.clock += 1
    state.length += 1
    state.head = board.body[uintp(state.clock & state.ring_mask)] = cell
    fill(board, cell, state.clock)


@inlined
def pop_tail(board: Board) -> None:
    cell = tail(board)
    board.state.length -= 1
    board.cells[uintp(cell)] = EMPTY
    board.vacant[uintp(cell >> 6)] |= bit(cell)


@inlined
def empty_count(board: Board) -> int:
    return board.state.room - board.state.length - board.state.food_count


@inlined
def random_cell(board: Board, rng: Rng) -> int:
    return cell_at(board, below(rng, board.state.height), below(rng, board.state.width))


@inlined
def random_empty_cell(board: Board, rng: Rng) -> int:
    """An empty cell, drawn uniformly. If a guess misses, it counts through the vacant bits."""
    cell = random_cell(board, rng)
    if content(board, cell) == EMPTY:
        return cell
    skip, word = below(rng, empty_count(board)), 0
    while skip >= popcount(board.vacant[uintp(word)]):
        skip -= popcount(board.vacant[uintp(word)])
        word += 1
    bits = board.vacant[uintp(word)]
    for _ in range(skip):
        bits &= bits - uint64(1)
    return 64 * word + popcount(~bits & (bits - uint64(1)))


@inlined
def drop_food(params: Params, board: Board, rng: Rng) -> None:
    while board.state.food_count < params.food and empty_count(board) > 0:
        cell = random_empty_cell(board, rng)
        fill(board, cell, FOOD)
        board.foods[board.state.food_count] = cell
        board.state.food_count += 1


@inlined
def take_food(board: Board, cell: int) -> None:
    board.state.food_count -= 1
    for slot in range(board.state.food_count):
        if board.foods[slot] == cell:
            board.foods[slot] = board.foods[board.state.food_count]


@inlined
def shortest_way(difference: int, side: int, wrap: bool) -> int:
    if wrap and 2 * abs(difference) > side:
        return difference - side if difference > 0 else difference + side
    return difference


@inlined
def way_between(params: Params, board: Board, start: int, end: int) -> tuple[int, int]:
    """Rows down and columns right, round the edge where that is shorter."""
    start_row, start_column = position(board, start)
    end_row, end_column = position(board, end)
    return (
        shortest_way(end_row - start_row, board.state.height, params.wrap),
        shortest_way(end_column - start_column, board.state.width, params.wrap),
    )


@inlined
def way_to_food(params: Params, board: Board, cell: int) -> tuple[int, int]:
    """The way to the nearest food (of equals, the first in reading order); (0, 0) if none."""
    best, way = NEVER, (0, 0)
    for slot in range(board.state.food_count):
        down, right = way_between(params, board, cell, board.foods[slot])
        rank = ((abs(down) + abs(right)) << 32) + board.foods[slot]
        if rank < best:
            best, way = rank, (down, right)
    return way


@inlined
def food_distance(params: Params, board: Board, cell: int) -> int:
    down, right = way_to_food(params, board, cell)
    return abs(down) + abs(right)


@inlined
def in_frame_of(heading: int, down: int, right: int) -> tuple[int, int]:
    """A way on the board, as cells ahead and to the right of one who faces `heading`."""
    ahead, aside = (right, down) if heading & 1 else (-down, right)
    sign = 1 - (heading & 2)
    return sign * ahead, sign * aside
