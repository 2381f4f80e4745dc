"""The start of an episode, and how food and hazards come."""

from numpy import uintp

from snake_env.battle.board import (
    DOWN,
    EMPTY,
    FULL_HEALTH,
    PLAYING,
    RIGHT,
    UP,
    Board,
    Params,
    add_food,
    claim_head,
    point_of,
    push_head,
)
from snake_env.battle.config import START_LENGTH
from snake_env.compiler.jit import compiled, inlined
from snake_env.engine.rng import Rng, below

_TRIES = 8


@inlined
def reset(params: Params, board: Board, rng: Rng) -> None:
    state, seats = board.state, len(board.snakes)
    state.steps = state.turn = state.food = state.left = state.bottom = 0
    state.right, state.top = params.width - 1, params.height - 1
    state.starters = state.living = seats
    for cell in range(len(board.cells)):
        board.cells[cell] = EMPTY
    for cell in range(len(board.hazards)):
        board.hazards[cell] = 0
    for seat in range(seats):
        snake = board.snakes[seat]
        snake.score = snake.length = snake.stacked = snake.kills = 0
        snake.head = snake.front = snake.health = 0
        snake.alive, snake.ate, snake.cause = False, False, PLAYING
        snake.heading = snake.move = UP
    if len(params.position):
        unpack(params, board)
    elif params.height == params.width >= 7 and seats <= 8:
        start_round_the_edge(params, board, rng)
    else:
        start_anywhere(params, board, rng)
    state.alone = state.living == 1


@inlined
def hatch(board: Board, seat: int, cell: int, length: int, health: int) -> None:
    """A new snake, with all its cells on one square."""
    snake = board.snakes[seat]
    push_head(board, seat, cell)
    snake.alive, snake.health, snake.length, snake.stacked = True, health, length, length - 1
    claim_head(board, seat)


@inlined
def start_round_the_edge(params: Params, board: Board, rng: Rng) -> None:
    side, seats = params.width, len(board.snakes)
    centre, corners_first, taken = (side - 1) // 2, below(rng, 2), 0
    for seat in range(seats):
        is_corner, quarter = corners_first ^ (seat >> 2), below(rng, 4)
        while taken >> (4 * is_corner + quarter) & 1:
            quarter = below(rng, 4)
        taken |= 1 << (4 * is_corner + quarter)
        one, other = 2 * (quarter & 1) - 1, (quarter & 2) - 1
        # The way out from the centre.
        right, up = (one, other) if is_corner else (one, 0) if other > 0 else (0, one)
        x = side - 2 if right > 0 else 1 if right else centre
        y = side - 2 if up > 0 else 1 if up else centre
        hatch(board, seat, y * side + x, START_LENGTH, FULL_HEALTH)
        if not params.constrictor and (seats <= 4 or side >= 11):
            coin = 2 * below(rng, 2) - 1
            right, up = (coin * right, -coin * up) if is_corner else (right or coin, up or coin)
            add_food(board, (y + up) * side + x + right)
    if not params.constrictor:
        add_food(board, centre * side + centre)


@compiled
def start_anywhere(params: Params, board: Board, rng: Rng) -> None:
    centre, seat = (params.height - 1) // 2 * params.width + (params.width - 1) // 2, 0
    while seat < len(board.snakes):
        cell = below(rng, len(board.cells))
        x, y = point_of(params, cell)
        if (x + y) % 2 == 0 and cell != centre and board.cells[cell] == EMPTY:
            hatch(board, seat, cell, START_LENGTH, FULL_HEALTH)
            seat += 1
    for _ in range(0 if params.constrictor else seat):
        drop_food(params, board, rng)


@compiled
def unpack(params: Params, board: Board) -> None:
    """The reverse of `position.packed`."""
    state, given, at = board.state, params.position, 7
    state.turn, state.living, state.starters = given[0], given[1], 0
    state.left, state.bottom, state.right, state.top = given[2], given[3], given[4], given[5]
    for place in range(given[6]):
        add_food(board, given[at + place])
    at += given[6]
    for cell in range(len(board.hazards)):
        board.hazards[cell] = given[at + cell]
    at += len(board.hazards)
    for _ in range(state.living):
        seat, health, heading, stacked = given[at], given[at + 1], given[at + 2], given[at + 3]
        squares = given[at + 5 : at + 5 + given[at + 4]]
        hatch(board, seat, squares[0], stacked + 1, health)
        for place in range(1, len(squares)):
            push_head(board, seat, squares[place])
            claim_head(board, seat)
        board.snakes[seat].heading = board.snakes[seat].move = heading
        state.starters, at = max(state.starters, seat + 1), at + 5 + len(squares)


@inlined
def restock(params: Params, board: Board, rng: Rng) -> None:
    missing = params.min_food - board.state.food
    wanted = missing if missing > 0 else int(below(rng, 100) < params.food_chance - 1)
    while wanted and drop_food(params, board, rng):
        wanted -= 1


@inlined
def drop_food(params: Params, board: Board, rng: Rng) -> bool:
    """Place one food, and return whether there was a cell for it."""
    area, chosen, seen = len(board.cells), 0, 0
    for _ in range(_TRIES):
        chosen = below(rng, area)
        if can_take_food(params, board, chosen):
            add_food(board, chosen)
            return True
    for cell in range(area):  # the board is crowded
        if can_take_food(params, board, cell):
            seen += 1
            chosen = chosen if below(rng, seen) else cell
    if seen:
        add_food(board, chosen)
    return seen > 0


@inlined
def can_take_food(params: Params, board: Board, cell: int) -> bool:
    (x, y), can = point_of(params, cell), board.cells[uintp(cell)] == EMPTY
    for seat in range(board.state.starters):
        head_x, head_y = point_of(params, board.snakes[seat].head)
        can &= (abs(head_x - x) + abs(head_y - y) > 1) | (not board.snakes[seat].alive)
    return can


@inlined
def shrink(params: Params, board: Board, rng: Rng) -> None:
    state, side = board.state, below(rng, 4)
    if state.left > state.right or state.bottom > state.top:
        return
    if side == UP:
        state.top -= 1
    elif side == RIGHT:
        state.right -= 1
    elif side == DOWN:
        state.bottom += 1
    else:
        state.left += 1
    for cell in range(len(board.hazards)):
        x, y = point_of(params, cell)
        is_safe = state.left <= x <= state.right and state.bottom <= y <= state.top
        board.hazards[cell] = max(board.hazards[cell], not is_safe)
