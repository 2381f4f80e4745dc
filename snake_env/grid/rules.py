"""The rules of the grid game."""

from snake_env.compiler.jit import inlined
from snake_env.engine.rng import Rng, uniform
from snake_env.grid.board import (
    EDGE,
    FOOD,
    HIT_SELF,
    HIT_WALL,
    PLAYING,
    STARVED,
    WON,
    Board,
    Params,
    content,
    drop_food,
    free_in,
    neighbour,
    pop_tail,
    push_head,
    take_food,
)


@inlined
def move(params: Params, board: Board, rng: Rng, heading: int) -> int:
    """Play one step, and return the cause of the game's end or PLAYING."""
    snake = board.state
    if params.sticky > 0 and uniform(rng) < params.sticky:
        heading = snake.heading
    cell = neighbour(params, board, snake.head, heading)
    snake.hunger += 1
    if is_blocked(board, cell):
        return HIT_WALL if content(board, cell) >= EDGE else HIT_SELF
    eats = content(board, cell) == FOOD
    advance(params, board, cell, heading, eats)
    if not eats:
        return STARVED if snake.hunger >= snake.patience else PLAYING
    drop_food(params, board, rng)
    return WON if has_won(params, board) else PLAYING


@inlined
def advance(params: Params, board: Board, cell: int, heading: int, eats: bool) -> None:
    if not (eats and params.grow):
        pop_tail(board)
    push_head(board, cell)
    board.state.heading = heading
    if eats:
        take_food(board, cell)
        board.state.score += 1
        board.state.hunger = 0


@inlined
def has_won(params: Params, board: Board) -> bool:
    snake = board.state
    return snake.length == snake.room if params.grow else snake.score >= params.win_score


@inlined
def is_blocked(board: Board, cell: int) -> bool:
    """Whether entering this cell kills. The cell that the tail leaves on this step is free."""
    return free_in(board, cell) > 1


@inlined
def heading_after(params: Params, board: Board, action: int) -> int:
    heading = board.state.heading
    if not params.absolute:
        return (heading + 3 * (action & 1) + (action >> 1)) & 3  # forward, left, right
    into_neck = action == heading ^ 2 and board.state.length > 1
    return heading if into_neck else action


@inlined
def cell_after(params: Params, board: Board, action: int) -> int:
    return neighbour(params, board, board.state.head, heading_after(params, board, action))


@inlined
def is_fatal(params: Params, board: Board, action: int) -> bool:
    cell = cell_after(params, board, action)
    starves = board.state.hunger + 1 >= board.state.patience and content(board, cell) != FOOD
    return is_blocked(board, cell) or starves


@inlined
def action_count(params: Params) -> int:
    return 4 if params.absolute else 3
