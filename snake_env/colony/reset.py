"""The start of an episode, and how snakes and food come and go."""

from numpy import uintp

from snake_env.colony.board import (
    EMPTY,
    FOOD,
    WALL,
    Board,
    Params,
    add_snake,
    cell_at,
    random_cell,
    snake_at,
    strike_off_dead,
    toward_head,
)
from snake_env.colony.config import START_LENGTH
from snake_env.compiler.jit import compiled, inlined
from snake_env.engine.rng import Rng, below


@compiled
def reset(params: Params, board: Board, rng: Rng) -> None:
    state = board.state
    state.births = state.steps = state.listed = state.mass = state.food = 0
    state.spare, state.leader = params.slots, -1
    for place in range(params.slots):
        board.free[place] = params.slots - 1 - place
    for cell in range(len(board.cells)):
        board.cells[cell] = WALL
    for row in range(params.height):
        cells = board.cells[cell_at(params, row, 0) :]
        for column in range(params.width):
            cells[column] = EMPTY
    for _ in range(params.walls):
        board.cells[uintp(random_cell(params, board, rng, EMPTY))] = WALL
    for colony in range(len(board.colonies)):
        board.colonies[colony].snakes = board.colonies[colony].cells = 0
        for _ in range(params.snakes):
            hatch(params, board, rng, colony)
    balance_food(params, board, rng)


@inlined
def hatch(params: Params, board: Board, rng: Rng, colony: int) -> None:
    """A new snake, with all its cells on one square."""
    cell = random_cell(params, board, rng, EMPTY)
    snake = add_snake(board, colony, cell, cell, START_LENGTH)
    snake.stacked, snake.hunger = START_LENGTH - 1, 0
    snake.heading = snake.action = below(rng, 4)
    board.marks[uintp(cell)] = 4 * colony + snake.heading
    board.colonies[colony].cells += START_LENGTH
    board.state.mass += START_LENGTH


@inlined
def balance_food(params: Params, board: Board, rng: Rng) -> None:
    state = board.state
    while state.mass < params.mass:
        board.cells[uintp(random_cell(params, board, rng, EMPTY))] = FOOD
        state.mass, state.food = state.mass + 1, state.food + 1
    while state.mass > params.mass and state.food:
        board.cells[uintp(random_cell(params, board, rng, FOOD))] = EMPTY
        state.mass, state.food = state.mass - 1, state.food - 1


@compiled
def clear_colony(params: Params, board: Board, colony: int) -> None:
    for place in range(board.state.listed):
        snake = snake_at(board, place)
        if snake.colony == colony and snake.length:
            for _ in range(snake.length - snake.stacked):
                board.cells[snake.tail] = EMPTY
                snake.tail = toward_head(params, board, snake.tail)
            board.state.mass -= snake.length
            snake.length = 0
    board.colonies[colony].snakes = board.colonies[colony].cells = 0
    strike_off_dead(board)
