"""The rules of the colony game."""

import numpy as np
from numpy import uintp

from snake_env.colony.board import (
    EMPTY,
    FOOD,
    PATIENCE,
    PLAYING,
    SPLIT,
    STARVED,
    TIME,
    Board,
    Params,
    add_snake,
    offset,
    own_snake,
    pull_tail,
    push_head,
    snake_at,
    strike_off_dead,
    toward_head,
)
from snake_env.colony.reset import balance_food
from snake_env.colony.steer import steer_built_in
from snake_env.compiler.jit import inlined
from snake_env.engine.rng import Rng, below


@inlined
def tick(params: Params, board: Board, rng: Rng) -> int:
    """Play one tick, and return the cause of the game's end or PLAYING."""
    state, living = board.state, 0
    steer_built_in(params, board)
    state.steps += 1
    strike_off_dead(board)
    movers = state.listed
    for place in range(movers):  # a new order on each tick, so that no colony has an advantage
        swap = uintp(below(rng, place + 1))
        board.turns[place], board.turns[swap] = board.turns[swap], board.roster[place]
    for turn in range(movers):
        act(params, board, board.snakes[uintp(board.turns[turn])])
    for place in range(state.listed):
        go_hungry(params, board, snake_at(board, place))
        living += snake_at(board, place).length > 0
    balance_food(params, board, rng)
    if not (own_snake(params, board).length if params.solo else living):
        return STARVED
    if state.steps < params.max_steps:
        return PLAYING
    state.leader = leader(board)
    return TIME


@inlined
def leader(board: Board) -> int:
    """The colony with more cells than any other, or -1."""
    best, most = -1, 0
    for colony in range(len(board.colonies)):
        cells = board.colonies[colony].cells
        if cells >= most:
            best, most = colony if cells > most else -1, cells
    return best


@inlined
def act(params: Params, board: Board, snake: np.record) -> None:
    snake.ate, snake.lost, snake.stuck = False, False, True
    if snake.action == SPLIT:
        split(params, board, snake)
    else:
        snake.heading = snake.action
        crawl(params, board, snake)
    snake.action = snake.heading  # without a new command, it keeps going


@inlined
def crawl(params: Params, board: Board, snake: np.record) -> None:
    cell = snake.head + offset(params.stride, snake.heading)
    content = board.cells[uintp(cell)]
    if content < EMPTY:
        return
    snake.stuck = False
    push_head(board, snake, cell)
    if content == FOOD:
        snake.ate, snake.hunger = True, 0
        snake.length += 1
        snake.score += 1
        board.colonies[snake.colony].cells += 1
        board.state.food -= 1
    else:
        pull_tail(params, board, snake)


@inlined
def can_split(params: Params, board: Board, snake: np.record) -> bool:
    # The cut cannot fall among stacked cells, or two snakes would share a square.
    has_cut = 0 < snake.length // 2 < snake.length - snake.stacked
    return has_cut and board.colonies[snake.colony].snakes < params.max_snakes


@inlined
def split(params: Params, board: Board, snake: np.record) -> None:
    if not can_split(params, board, snake):
        return
    cut, rear_length = snake.tail, snake.length - snake.length // 2
    for _ in range(rear_length - snake.stacked - 1):
        cut = toward_head(params, board, cut)
    rear = add_snake(board, snake.colony, cut, snake.tail, rear_length)
    rear.stacked, rear.hunger = snake.stacked, snake.hunger
    rear.heading = rear.action = board.marks[uintp(cut)] & 3
    snake.tail, snake.stacked = toward_head(params, board, cut), 0
    snake.length -= rear_length


@inlined
def go_hungry(params: Params, board: Board, snake: np.record) -> None:
    snake.hunger += not snake.ate
    if snake.hunger < PATIENCE:
        return
    snake.lost, snake.hunger = True, 0
    snake.length -= 1
    board.colonies[snake.colony].cells -= 1
    if snake.length:
        pull_tail(params, board, snake)
        board.state.mass -= 1
    else:
        board.cells[uintp(snake.head)] = FOOD
        board.state.food += 1
        board.colonies[snake.colony].snakes -= 1


@inlined
def is_fatal(params: Params, board: Board, action: int) -> bool:
    """Whether the snake dies on this tick, if no other takes its food first."""
    snake = own_snake(params, board)
    if action == SPLIT:
        left = snake.length // 2 if can_split(params, board, snake) else snake.length
    else:
        left = snake.length + (board.cells[snake.head + offset(params.stride, action)] == FOOD)
    return left <= 1 and snake.hunger == PATIENCE - 1
