"""The rules of the arena."""

import math

from snake_env.arena.board import (
    BONES_FOR_A_PELLET,
    HEAD_ON,
    HIT_SELF,
    HIT_SNAKE,
    HIT_WALL,
    PELLET,
    PLAYING,
    TIME,
    TURNS,
    WON,
    Board,
    Params,
    head_of,
    is_obstacle,
    next_near,
    remove,
    things_near,
    wall_gap,
)
from snake_env.arena.body import crawl, lift_snake
from snake_env.arena.deal import drop_pellet, try_to_spawn
from snake_env.arena.steer import steer_built_in
from snake_env.engine.jit import compiled, inlined
from snake_env.engine.rng import Rng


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
        snake.alive &= snake.cause == PLAYING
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
    snake.cause, killer, pellets = touch(params, board, seat, snake.x, snake.y)
    if snake.cause == PLAYING:
        snake.ate = pellets
    elif snake.cause == HIT_SNAKE:
        board.snakes[killer].kills += 1


@inlined
def touch(params: Params, board: Board, seat: int, x: float, y: float) -> tuple[int, int, int]:
    """For this snake's head here: what kills it, whose bone is nearest, and the pellets touched."""
    if wall_gap(params, x, y) < params.radius:
        return HIT_WALL, seat, 0
    cause, killer, pellets, least = PLAYING, seat, 0, math.inf
    near = things_near(params, board, x, y, 2 * params.radius)
    while near.thing:
        index, thing, near = near.thing, board.things[near.thing], next_near(params, board, near)
        squared = (thing.x - x) ** 2 + (thing.y - y) ** 2
        if squared >= 4 * params.radius**2:
            continue
        pellets += thing.owner == PELLET
        if is_obstacle(params, board, index, seat):
            if index == head_of(params, thing.owner):
                return HEAD_ON, seat, 0
            if squared < least:
                cause = HIT_SELF if thing.owner == seat else HIT_SNAKE
                killer, least = thing.owner, squared
    return cause, killer, pellets


@compiled
def replace_pellets(params: Params, board: Board, rng: Rng, seat: int) -> None:
    snake = board.snakes[seat]
    for _ in range(snake.ate):
        near = things_near(params, board, snake.x, snake.y, 2 * params.radius)
        while near.thing:
            index, thing, near = (
                near.thing,
                board.things[near.thing],
                next_near(params, board, near),
            )
            squared = (thing.x - snake.x) ** 2 + (thing.y - snake.y) ** 2
            if thing.owner == PELLET and squared < 4 * params.radius**2:
                remove(params, board, index)
                drop_pellet(params, board, rng, index)
                break


@inlined
def is_fatal(params: Params, board: Board, action: int) -> bool:
    """Whether the move touches a wall, or a bone where it lies now."""
    snake = board.snakes[params.player]
    angle = snake.angle + TURNS[action] * params.turn_rate
    x, y = snake.x + params.speed * math.cos(angle), snake.y + params.speed * math.sin(angle)
    return touch(params, board, params.player, x, y)[0] != PLAYING
