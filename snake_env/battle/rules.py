"""The rules of the battle."""

from numpy import uintp

from snake_env.battle.board import (
    EMPTY,
    FOOD,
    FULL_HEALTH,
    HAZARD,
    HEAD_ON,
    OFF,
    PLAYING,
    SELF,
    SNAKE,
    STARVED,
    TIME,
    WALL,
    WON,
    Board,
    Params,
    claim_head,
    grow,
    health_after,
    is_deadly,
    is_hazard,
    neighbour,
    own_snake,
    pull_tail,
    push_head,
    remove_food,
    segment,
    span,
)
from snake_env.battle.reset import restock, shrink
from snake_env.battle.steer import direction_of, steer_built_in
from snake_env.compiler.jit import inlined
from snake_env.engine.rng import Rng


@inlined
def tick(params: Params, board: Board, rng: Rng) -> int:
    """Play one turn, and return the cause of the game's end or PLAYING."""
    state, snakes, before = board.state, board.snakes, board.state.living
    steer_built_in(params, board)
    state.steps += 1
    state.turn += 1
    for seat in range(state.starters):
        snakes[seat].ate, snakes[seat].cause, snakes[seat].kills = False, PLAYING, 0
        if snakes[seat].alive:
            move(params, board, seat)
    for seat in range(state.starters):
        if snakes[seat].ate:  # only now, since two heads on one food both eat
            remove_food(board, snakes[seat].head)
    take_out(board)  # the starved and the walled block nobody
    for seat in range(state.starters):
        if snakes[seat].alive:
            collide(board, seat)
    take_out(board)
    for seat in range(state.starters):
        if snakes[seat].alive:
            claim_head(board, seat)
            snakes[seat].score += 1 if state.alone else before - state.living
    if params.constrictor:
        constrict(board)
    else:
        restock(params, board, rng)
    if params.royale and state.turn % params.shrink_every == 0:
        shrink(params, board, rng)
    return ending(params, board)


@inlined
def move(params: Params, board: Board, seat: int) -> None:
    snake = board.snakes[seat]
    snake.heading = snake.move  # without a new command, it keeps going
    cell = neighbour(params, snake.head, snake.move)
    if cell == OFF:
        snake.health -= 1
        snake.cause = WALL if snake.health else STARVED
        return
    pull_tail(board, seat)
    push_head(board, seat, cell)
    snake.health = health_after(params, board, snake, cell)
    if board.cells[uintp(cell)] == FOOD:
        snake.ate = True
        grow(snake)
    elif not snake.health:
        snake.cause = HAZARD if is_hazard(board, cell) else STARVED


@inlined
def collide(board: Board, seat: int) -> None:
    snakes, snake = board.snakes, board.snakes[seat]
    killer = board.cells[uintp(snake.head)] - 1
    if killer >= 0:
        snake.cause = SELF if killer == seat else SNAKE
    else:
        longest = snake.length - 1
        for other in range(board.state.starters):
            meets = snakes[other].head == snake.head and other != seat and snakes[other].alive
            if meets and snakes[other].length > longest:
                snake.cause, killer, longest = HEAD_ON, other, snakes[other].length
    if killer >= 0 and killer != seat:
        snakes[uintp(killer)].kills += 1


@inlined
def take_out(board: Board) -> None:
    for seat in range(board.state.starters):
        snake = board.snakes[seat]
        if snake.cause and snake.alive:
            snake.alive = False
            board.state.living -= 1
            for place in range(span(snake)):
                cell = uintp(segment(board, seat, place))
                if board.cells[cell] == seat + 1:  # its head may lie on another
                    board.cells[cell] = EMPTY


@inlined
def constrict(board: Board) -> None:
    while board.state.food:  # only a position can bring any
        remove_food(board, board.foods[0])
    for seat in range(board.state.starters):
        snake = board.snakes[seat]
        if snake.alive:
            snake.health = FULL_HEALTH
            if not snake.stacked:
                grow(snake)


@inlined
def ending(params: Params, board: Board) -> int:
    """Why the game ends, or PLAYING. If the last snakes go out together, one's cause counts."""
    state, last = board.state, PLAYING
    if state.living == 0 or (state.living == 1 and not state.alone):
        for seat in range(state.starters):
            if board.snakes[seat].alive:
                board.snakes[seat].cause = WON
            last = max(last, board.snakes[seat].cause)
    if params.solo and own_snake(params, board).cause:
        return own_snake(params, board).cause
    return last or TIME * (state.steps >= params.max_steps)


@inlined
def is_fatal(params: Params, board: Board, action: int) -> bool:
    snake = own_snake(params, board)
    cell = neighbour(params, snake.head, direction_of(params, snake, action))
    return is_deadly(params, board, snake, cell)
