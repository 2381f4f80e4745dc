"""The start of an episode, and where snakes and pellets appear."""

import math

from snake_env.arena.board import Board, Params, heads_of, pellets_of, sections_of, wall_gap
from snake_env.arena.body import lay_snake
from snake_env.arena.stretches import Look, next_stretch, stretches_near
from snake_env.compiler.jit import compiled, inlined
from snake_env.engine.rng import Rng, below, uniform
from snake_env.kit.spatial_index import NONE, add, clear, next_near, squared_gap, things_near

_TRIES, _MOST_TILES = 64, 1024


@inlined
def reset(params: Params, board: Board, rng: Rng) -> None:
    # The game is set up only if can_reset holds, so this ends.
    while not try_to_reset(params, board, rng):
        pass
    board.state.pellets_dropped = 0
    clear(pellets_of(params, board))
    for pellet in range(params.food):
        drop_pellet(params, board, rng, pellet)


@compiled
def try_to_reset(params: Params, board: Board, rng: Rng) -> bool:
    board.state.steps = 0
    clear(heads_of(params, board))
    clear(sections_of(params, board))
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
        fits = wall_gap(params, x - behind * dx, y - behind * dy) > 2 * params.radius
        fits = fits and wall_gap(params, x, y) > 2 * (circle + params.radius)
        fits = fits and is_clear(params, board, x, y, 2 * (circle + 2 * params.radius))
        for place in range(1, params.start_length + 1, 2):
            back = min(place * params.radius, behind)
            fits = fits and is_clear(params, board, x - back * dx, y - back * dy, 4 * params.radius)
        if fits and not (board.state.steps and traps_a_rival(params, board, x, y, dx, dy)):
            lay_snake(params, board, seat, x, y, angle)
            return True
    return False


@inlined
def traps_a_rival(params: Params, board: Board, x: float, y: float, dx: float, dy: float) -> bool:
    """Whether a new body would lie where another snake can no longer steer round it."""
    behind, heads = (params.start_length - 2) * params.radius, heads_of(params, board)
    room = 2 * (params.speed / params.turn_rate + params.radius)
    near = things_near(heads, x, y, behind + room)
    while near.thing != NONE:
        rival, near = board.snakes[near.thing], next_near(heads, near)
        along = min(max((x - rival.x) * dx + (y - rival.y) * dy, 0.0), behind)
        if squared_gap(rival, x - along * dx, y - along * dy) < room**2:
            return True
    return False


@compiled
def is_clear(params: Params, board: Board, x: float, y: float, reach: float) -> bool:
    look = Look(x, y, reach, NONE)
    stretch = stretches_near(params, board, look)
    while stretch.owner != NONE:
        for bone in range(stretch.start, stretch.stop):
            if squared_gap(board.bones[bone], x, y) < reach**2:
                return False
        stretch = next_stretch(params, board, look, stretch.rest)
    return True


@compiled
def drop_pellet(params: Params, board: Board, rng: Rng, which: int) -> None:
    """Place a pellet away from the walls and, unless the field is crowded, from the snakes."""
    pellet, margin = board.pellets[which], 2 * params.radius
    for _ in range(_TRIES):
        pellet.x = margin + uniform(rng) * (params.width - 2 * margin)
        pellet.y = margin + uniform(rng) * (params.height - 2 * margin)
        if is_clear(params, board, pellet.x, pellet.y, margin):
            break
    add(pellets_of(params, board), which)
    # Part of the ID's behaviour: by tiles of this side, row by row, and in each the newest first.
    side = max(params.sensor_radius, max(params.width, params.height) / _MOST_TILES)
    board.state.pellets_dropped += 1
    tile = int(pellet.y / side) * _MOST_TILES + int(pellet.x / side)
    pellet.order = (tile << 40) - board.state.pellets_dropped
