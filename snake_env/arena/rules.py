"""The rules of the arena."""

import math

from numpy import uintp

from snake_env.arena.board import (
    BONES_FOR_A_PELLET,
    HEAD_ON,
    HIT_SELF,
    HIT_SNAKE,
    HIT_WALL,
    PLAYING,
    TIME,
    TURNS,
    WON,
    Board,
    Params,
    heads_of,
    pellets_of,
    wall_gap,
)
from snake_env.arena.body import crawl, lift_snake
from snake_env.arena.reset import drop_pellet, try_to_spawn
from snake_env.arena.steer import steer_built_in
from snake_env.arena.stretches import Look, next_stretch, stretches_near
from snake_env.compiler.jit import compiled, inlined
from snake_env.engine.rng import Rng
from snake_env.kit.spatial_index import NONE, next_near, remove, squared_gap, things_near


@inlined
def tick(params: Params, board: Board, rng: Rng) -> int:
    """Play one step, and return the cause of the game's end or PLAYING.

    Each phase is over for all snakes before the next begins, so no seat has an advantage.
    """
    snakes, living = board.snakes, 0
    steer_built_in(params, board)
    board.state.steps += 1
    for seat in range(len(snakes)):
        snakes[seat].ate = snakes[seat].kills = snakes[seat].cause = 0
        if snakes[seat].alive:
            crawl(params, board, seat)
    for seat in range(len(snakes)):
        if snakes[seat].alive:
            meet(params, board, seat)
    for seat in range(len(snakes)):
        snake = snakes[seat]
        if snake.cause != PLAYING:
            snake.alive = False
            remove(heads_of(params, board), seat)
        snake.score += snake.ate + snake.kills
        snake.growth += BONES_FOR_A_PELLET * snake.ate
        living += snake.alive
        if snake.ate:
            replace_pellets(params, board, rng, seat)
    if params.solo and not snakes[params.player].alive:
        return snakes[params.player].cause  # it stays on the field, for the last picture
    for seat in range(len(snakes)):
        if not snakes[seat].alive and snakes[seat].length:
            lift_snake(params, board, seat)
    if not params.respawn and living < min(len(snakes), 2):
        for seat in range(len(snakes)):
            snakes[seat].cause = WON if snakes[seat].alive else snakes[seat].cause
        return WON
    for seat in range(len(snakes) * params.respawn):
        if not snakes[seat].alive:
            try_to_spawn(params, board, rng, seat)
    return TIME if board.state.steps >= params.max_steps else PLAYING


@inlined
def meet(params: Params, board: Board, seat: int) -> None:
    snake = board.snakes[seat]
    snake.cause, killer = collide(params, board, seat, snake.x, snake.y)
    if snake.cause == PLAYING:
        snake.ate = pellets_touched(params, board, seat)[0]
    elif snake.cause == HIT_SNAKE:
        board.snakes[killer].kills += 1


@inlined
def collide(params: Params, board: Board, seat: int, x: float, y: float) -> tuple[int, int]:
    """For this snake's head here: what kills it, and whose bone is nearest."""
    if wall_gap(params, x, y) < params.radius:
        return HIT_WALL, seat
    cause, killer, least, look = PLAYING, seat, math.inf, Look(x, y, 2 * params.radius, seat)
    stretch = stretches_near(params, board, look)
    while stretch.owner != NONE:
        for bone in range(stretch.start, stretch.stop):
            squared = squared_gap(board.bones[bone], x, y)
            if squared < look.reach**2:
                if bone == stretch.head:
                    return HEAD_ON, seat
                if squared < least:
                    cause = HIT_SELF if stretch.owner == seat else HIT_SNAKE
                    killer, least = stretch.owner, squared
        stretch = next_stretch(params, board, look, stretch.rest)
    return cause, killer


@inlined
def pellets_touched(params: Params, board: Board, seat: int) -> tuple[int, int]:
    """How many this snake's head touches, and the first of them."""
    snake, pellets, count, first = board.snakes[seat], pellets_of(params, board), 0, NONE
    near = things_near(pellets, snake.x, snake.y, 2 * params.radius)
    while near.thing != NONE:
        which, near = near.thing, next_near(pellets, near)
        if squared_gap(board.pellets[uintp(which)], snake.x, snake.y) < 4 * params.radius**2:
            count += 1
            if first == NONE or board.pellets[which].order < board.pellets[first].order:
                first = which
    return count, first


@compiled
def replace_pellets(params: Params, board: Board, rng: Rng, seat: int) -> None:
    for _ in range(board.snakes[seat].ate):
        pellet = pellets_touched(params, board, seat)[1]
        if pellet != NONE:  # two snakes can eat the same one
            remove(pellets_of(params, board), pellet)
            drop_pellet(params, board, rng, pellet)


@inlined
def is_fatal(params: Params, board: Board, action: int) -> bool:
    """Whether the move touches a wall, or a bone where it lies now."""
    snake = board.snakes[params.player]
    angle = snake.angle + TURNS[action] * params.turn_rate
    x, y = snake.x + params.speed * math.cos(angle), snake.y + params.speed * math.sin(angle)
    return collide(params, board, params.player, x, y)[0] != PLAYING
