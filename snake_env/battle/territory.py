"""Who reaches which cells first, within a window of 11x11 cells round one snake's head.

Coloured as a chessboard, the window has 61 even and 60 odd squares. Each step changes a head's
colour, so all the squares that it first reaches on one step are bits of a single word: square
`y * 11 + x` is bit `square >> 1` in the word of colour `square & 1`.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64, uintp

from snake_env.battle.board import Board, Params, own_snake, point_of, segment, span
from snake_env.compiler.intrinsics import popcount
from snake_env.compiler.jit import inlined

SIDE = 11
#: A cell that a tail leaves only on this step, or later, counts as taken for good.
HORIZON = 63
#: The steps within which a cell is near.
NEAR = 5
#: A set of squares: a word for those of the head's colour, and one for the others.
Squares = tuple[int, int]


def _words(is_wanted: np.ndarray) -> np.ndarray:
    """From a last axis with a flag for each square to one with a word for each colour."""
    bits = is_wanted << (np.arange(SIDE * SIDE) >> 1)
    return np.stack([bits[..., colour::2].sum(axis=-1) for colour in range(2)], axis=-1)


_Y, _X = np.divmod(np.arange(SIDE * SIDE), SIDE)
# By colour, the squares that have a neighbour on that side, moved as `spread` moves them.
_HAS_RIGHT, _HAS_LEFT = _words(_X < SIDE - 1) << [0, 1], _words(_X > 0) << [0, 1]
# By the window's height and width: its squares, and those along its edge.
_HEIGHT, _WIDTH = np.indices((SIDE + 1, SIDE + 1, 1))[:2]
_FLOORS = _words((_Y < _HEIGHT) & (_X < _WIDTH))
_RIMS = _FLOORS & ~_words((_Y > 0) & (_X > 0) & (_Y < _HEIGHT - 1) & (_X < _WIDTH - 1))


class Window(NamedTuple):
    #: The board's x and y of its first square.
    left: int
    bottom: int
    #: The head's.
    colour: int
    free: Squares
    food: Squares
    rim: Squares
    #: The rivals' heads, by the step on which they set out.
    rivals: tuple[int, int, int]
    #: The step from which no more squares come free.
    last: int


class Land(NamedTuple):
    """What one side reaches first."""

    squares: Squares
    near: Squares
    #: The rounds in which it grew, and those before it first held food.
    rounds: int
    rounds_to_food: int


def new_openings() -> np.ndarray:
    """For each step, the `Squares` that tails leave on it."""
    return np.zeros((HORIZON + 1, 2), np.int64)


@inlined
def count(squares: Squares) -> int:
    return popcount(uint64(squares[0])) + popcount(uint64(squares[1]))


@inlined
def common(one: Squares, other: Squares) -> Squares:
    return one[0] & other[0], one[1] & other[1]


@inlined
def spread(word: int, colour: int) -> int:
    """The neighbours of these squares, and some bits beyond the window."""
    word <<= colour
    along = word & _HAS_RIGHT[uintp(colour)] | (word & _HAS_LEFT[uintp(colour)]) >> 1
    return along | word << (SIDE // 2) | word >> (SIDE // 2 + 1)


@inlined
def _first_shown(wrap: bool, head: int, side: int) -> int:
    return head - min(side, SIDE) // 2 if wrap else max(min(head - SIDE // 2, side - SIDE), 0)


@inlined
def _square(params: Params, left: int, bottom: int, cell: int) -> tuple[int, int]:
    """A cell's colour, and its bit: none if it is outside the window."""
    x, y = point_of(params, cell)
    x, y = x - left, y - bottom
    if params.wrap:
        x += params.width * (int(x < 0) - int(x >= params.width))
        y += params.height * (int(y < 0) - int(y >= params.height))
    square, is_inside = y * SIDE + x, (uintp(x) < uintp(SIDE)) & (uintp(y) < uintp(SIDE))
    return square & 1, int(is_inside) << (square >> 1 & 63)


@inlined
def open_window(params: Params, board: Board, openings: np.ndarray) -> Window:
    snake, snakes = own_snake(params, board), board.snakes
    x, y = point_of(params, snake.head)
    left = _first_shown(params.wrap, x, params.width)
    bottom = _first_shown(params.wrap, y, params.height)
    colour, last = _square(params, left, bottom, snake.head)[0], 0
    for seat in range(board.state.starters):
        last = max(last, min(snakes[seat].length + 1, HORIZON))
    for step in range(last + 1):
        openings[step, 0] = openings[step, 1] = 0

    shape = min(params.height, SIDE), min(params.width, SIDE)
    same, other = _FLOORS[shape][colour], _FLOORS[shape][colour ^ 1]
    strong = between = weak = 0
    for seat in range(board.state.starters):
        if not snakes[seat].alive:
            continue
        for place in range(span(snakes[seat])):
            its, bit = _square(params, left, bottom, segment(board, seat, place))
            same, other = same & ~(bit * (its == colour)), other & ~(bit * (its != colour))
            # Those that stay go to step 0, which no flood reads.
            step = snakes[seat].length - place
            leaves = (step < last) & (not params.constrictor)
            openings[uintp(step * leaves), uintp(its ^ colour)] |= bit
        if seat != params.player:
            # Ties go to the rivals. One that cannot tie, or would lose a tie, sets out later.
            its, bit = _square(params, left, bottom, snakes[seat].head)
            between |= bit * (its != colour)
            weak |= bit * ((its == colour) & (snakes[seat].length < snake.length))
            strong |= bit * ((its == colour) & (snakes[seat].length >= snake.length))

    food = (0, 0)
    for place in range(board.state.food):
        its, bit = _square(params, left, bottom, board.foods[place])
        food = food[0] | bit * (its == colour), food[1] | bit * (its != colour)
    rim = _RIMS[shape][colour], _RIMS[shape][colour ^ 1]
    return Window(left, bottom, colour, (same, other), food, rim, (strong, between, weak), last)


@inlined
def _grown(land: Land, window: Window, new: Squares, step: int) -> Land:
    squares, food = (land.squares[0] | new[0], land.squares[1] | new[1]), window.food
    has_no_food = squares[0] & food[0] | squares[1] & food[1] == 0
    return Land(
        squares,
        squares if step <= NEAR else land.near,
        land.rounds + (new[0] | new[1] != 0),
        land.rounds_to_food + has_no_food,
    )


@inlined
def divide(params: Params, window: Window, openings: np.ndarray, cell: int) -> tuple[Land, Land]:
    """The snake's land if it moves to `cell`, and its rivals'.

    After that first move, all heads spread in rounds of two steps: one to each colour.
    """
    colour, last, nothing = window.colour, window.last, Land((0, 0), (0, 0), 0, 0)
    own = _square(params, window.left, window.bottom, cell)[1]
    same, other = window.free[0] | openings[1, 0], (window.free[1] | openings[1, 1]) & ~own
    rivals = spread(window.rivals[0], colour) & other
    other &= ~rivals
    mine, theirs = _grown(nothing, window, (0, own), 1), _grown(nothing, window, (0, rivals), 1)
    rivals, late, step = rivals | window.rivals[1], window.rivals[2], 2
    while own | rivals | late:
        now, then = uintp(min(step, last)), uintp(min(step + 1, last))
        same, other = same | openings[now, 0], other | openings[now, 1]
        rivals_same = spread(rivals, colour ^ 1) & same
        own_same = spread(own, colour ^ 1) & same & ~rivals_same
        same = same & ~(own_same | rivals_same) | openings[then, 0]
        other |= openings[then, 1]
        rivals = spread(rivals_same | late, colour) & other
        own = spread(own_same, colour) & other & ~rivals
        other &= ~(own | rivals)
        mine = _grown(mine, window, (own_same, own), step)
        theirs = _grown(theirs, window, (rivals_same, rivals), step)
        step, late = step + 2, 0
    return mine, theirs


@inlined
def room_after(params: Params, window: Window, openings: np.ndarray, cell: int, most: int) -> int:
    """The squares, up to `most`, that it reaches unhindered. It can wait a step on each."""
    same, other = window.free[0] | openings[1, 0], window.free[1] | openings[1, 1]
    own, step = (0, _square(params, window.left, window.bottom, cell)[1]), 1
    while step <= count(own) < most:
        step += 1
        now = uintp(min(step, window.last))
        same, other = same | openings[now, 0], other | openings[now, 1]
        own = (
            own[0] | spread(own[1], window.colour ^ 1) & same,
            own[1] | spread(own[0], window.colour) & other,
        )
    return min(count(own), most)
