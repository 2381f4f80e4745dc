"""The start of an episode, and where snakes and pellets appear."""

import math

from snake_env.arena.board import (
    PELLET,
    Board,
    Params,
    first_pellet,
    next_near,
    put,
    things_near,
    wall_gap,
)
from snake_env.arena.body import lay_snake
from snake_env.engine.jit import compiled, inlined
from snake_env.engine.rng import Rng, below, uniform

_TRIES = 64


@inlined
def reset(params: Params, board: Board, rng: Rng) -> None:
    # The game is set up only if can_deal holds, so this ends.
    while not try_to_deal(params, board, rng):
        pass
    for pellet in range(params.food):
        drop_pellet(params, board, rng, first_pellet(params) + pellet)


@compiled
def try_to_deal(params: Params, board: Board, rng: Rng) -> bool:
    board.state.steps = 0
    for square in range(len(board.squares)):
        board.squares[square] = 0
    seats = len(board.snakes)
    first = below(rng, seats)  # the first to be placed has the most choice
    for turn in range(seats):
        seat = (first + turn) % seats
        snake = board.snakes[seat]
        snake.score = snake.ate = snake.kills = snake.cause = 0
        if not try_to_spawn(params, board, rng, seat):
            return False
    return True


@compiled
def try_to_spawn(params: Params, board: Board, rng: Rng, seat: int) -> bool:
    """Find a line clear of walls and snakes for the body, and for a turning circle ahead of it."""
    behind = (params.start_length - 2) * params.radius
    circle = params.speed / params.turn_rate
    for _ in range(_TRIES):
        x, y = uniform(rng) * params.width, uniform(rng) * params.height
        angle = uniform(rng) * math.tau
        dx, dy = math.cos(angle), math.sin(angle)
        clear = wall_gap(params, x - behind * dx, y - behind * dy) > 2 * params.radius
        clear = clear and wall_gap(params, x, y) > 2 * (circle + params.radius)
        clear = clear and is_clear(params, board, x, y, 2 * (circle + 2 * params.radius))
        for place in range(1, params.start_length + 1, 2):
            back = min(place * params.radius, behind)
            clear = clear and is_clear(
                params, board, x - back * dx, y - back * dy, 4 * params.radius
            )
        # Nor may a body appear where another snake can no longer steer round it.
        for other in range(len(board.snakes) * (clear and board.state.steps > 0)):
            rival = board.snakes[other]
            along = min(max((x - rival.x) * dx + (y - rival.y) * dy, 0.0), behind)
            gap = math.hypot(x - along * dx - rival.x, y - along * dy - rival.y)
            clear = clear and not (rival.alive and gap < 2 * (circle + params.radius))
        if clear:
            lay_snake(params, board, seat, x, y, angle)
            return True
    return False


@compiled
def is_clear(params: Params, board: Board, x: float, y: float, reach: float) -> bool:
    near = things_near(params, board, x, y, reach)
    while near.thing:
        thing, near = board.things[near.thing], next_near(params, board, near)
        if thing.owner != PELLET and (thing.x - x) ** 2 + (thing.y - y) ** 2 < reach**2:
            return False
    return True


@compiled
def drop_pellet(params: Params, board: Board, rng: Rng, index: int) -> None:
    """Away from the walls and, unless the field is crowded, from the snakes."""
    margin = 2 * params.radius
    for _ in range(_TRIES):
        x = margin + uniform(rng) * (params.width - 2 * margin)
        y = margin + uniform(rng) * (params.height - 2 * margin)
        if is_clear(params, board, x, y, margin):
            break
    put(params, board, index, PELLET, x, y)
