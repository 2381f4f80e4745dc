"""Planners think in headings; these turn them into what the env accepts."""

from numpy import uint64

from snake_env.compiler.jit import inlined
from snake_env.engine.rng import scramble
from snake_env.grid.board import Board, Params, neighbour


@inlined
def can_reverse(params: Params, board: Board) -> bool:
    return params.absolute and board.state.length == 1


@inlined
def may_head(params: Params, board: Board, heading: int) -> bool:
    return heading != board.state.heading ^ 2 or can_reverse(params, board)


@inlined
def heading_between(params: Params, board: Board, start: int, end: int) -> int:
    """The heading from a cell to one beside it."""
    heading = 0
    while heading < 3 and neighbour(params, board, start, heading) != end:
        heading += 1
    return heading


@inlined
def noise(board: Board, heading: int) -> float:
    """A number from 0 to 1 that is hashed from the step and the heading, with no generator."""
    return (scramble(uint64(4 * board.state.clock + heading)) >> uint64(40)) / 2**24


@inlined
def action_toward(params: Params, board: Board, heading: int) -> int:
    if params.absolute:
        return heading
    turn = (heading - board.state.heading) & 3
    return 1 if turn == 3 else 2 if turn == 1 else 0
