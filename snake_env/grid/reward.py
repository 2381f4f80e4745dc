"""The reward and `info` of a step of the grid game."""

from typing import NamedTuple

from snake_env.compiler.jit import inlined
from snake_env.engine.rng import Rng
from snake_env.grid.board import PLAYING, WON, Board, Params, food_distance, position
from snake_env.grid.rules import heading_after, move


class Info(NamedTuple):
    score: int
    is_success: bool
    ate: bool


class LevelInfo(NamedTuple):
    """The info of a game with a layout."""

    score: int
    is_success: bool
    ate: bool
    #: -1 for a drawn one.
    level: int


@inlined
def step(params: Params, board: Board, rng: Rng, action: int) -> tuple[float, int]:
    weights, before = params.rewards, potential(params, board)
    board.state.cause = cause = move(params, board, rng, heading_after(params, board, action))
    reward = weights.step + weights.approach * (potential(params, board) - before)
    if board.state.hunger == 0:
        reward += weights.food
    if weights.stray != 0 and cause == PLAYING:
        reward += weights.stray * is_astray(board)
    if cause != PLAYING:
        reward += weights.win if cause == WON else weights.death
    return reward, cause


@inlined
def potential(params: Params, board: Board) -> int:
    """The potential that shapes the `approach` reward. It is 0 at the end, for any play."""
    if params.rewards.approach == 0 or board.state.cause != PLAYING:
        return 0
    return -food_distance(params, board, board.state.head)


@inlined
def is_astray(board: Board) -> int:
    """Whether an odd number of cells lies between the head and the edge on its right.

    On a board with even sides, the moves for which it never does form one-way lanes.
    """
    state = board.state
    row, column = position(board, state.head)
    place, side = (row, state.height) if state.heading & 1 else (column, state.width)
    return (place if state.heading & 2 else side - 1 - place) & 1


@inlined
def report(params: Params, board: Board, stepped: bool) -> Info:
    return Info(board.state.score, board.state.cause == WON, stepped and board.state.hunger == 0)


@inlined
def report_with_level(params: Params, board: Board, stepped: bool) -> LevelInfo:
    score, is_success, ate = report(params, board, stepped)
    return LevelInfo(score, is_success, ate, board.state.level)
