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
    Rules,
    head_of,
    is_obstacle,
    next_near,
    remove,
    things_near,
    wall_gap,
)
from snake_env.arena.body import crawl, lift_snake
from snake_env.arena.deal import drop_pellet, try_to_spawn
from snake_env.core.jit import compiled, inlined
from snake_env.core.rng import Rng


@inlined
def move_all(rules: Rules, board: Board, rng: Rng) -> int:
    """Play one step, and return the cause of the game's end or PLAYING.

    Each phase is over for all snakes before the next begins, so no seat has an advantage.
    """
    snakes, living = board.snakes, 0
    board.state.steps += 1
    for seat in range(len(snakes)):
        snakes[seat].ate = snakes[seat].kills = snakes[seat].cause = 0
        if snakes[seat].alive:
            crawl(rules, board, seat)
    for seat in range(len(snakes)):
        if snakes[seat].alive:
            meet(rules, board, seat)
    for seat in range(len(snakes)):
        snake = snakes[seat]
        snake.alive &= snake.cause == PLAYING
        snake.score += snake.ate + snake.kills
        snake.growth += BONES_FOR_A_PELLET * snake.ate
        living += snake.alive
        if snake.ate:
            replace_pellets(rules, board, rng, seat)
    if rules.solo and not snakes[rules.seat].alive:
        return snakes[rules.seat].cause  # it stays on the field, for the last picture
    for seat in range(len(snakes)):
        if not snakes[seat].alive and snakes[seat].length:
            lift_snake(rules, board, seat)
    if not rules.respawn and living < min(len(snakes), 2):
        for seat in range(len(snakes)):
            snakes[seat].cause = WON if snakes[seat].alive else snakes[seat].cause
        return WON
    for seat in range(len(snakes) * rules.respawn):
        if not snakes[seat].alive:
            try_to_spawn(rules, board, rng, seat)
    return TIME if board.state.steps >= rules.max_steps else PLAYING


@inlined
def meet(rules: Rules, board: Board, seat: int) -> None:
    snake = board.snakes[seat]
    snake.cause, killer, pellets = touch(rules, board, seat, snake.x, snake.y)
    if snake.cause == PLAYING:
        snake.ate = pellets
    elif snake.cause == HIT_SNAKE:
        board.snakes[killer].kills += 1


@inlined
def touch(rules: Rules, board: Board, seat: int, x: float, y: float) -> tuple[int, int, int]:
    """For this snake's head here: what kills it, whose bone is nearest, and the pellets touched."""
    if wall_gap(rules, x, y) < rules.radius:
        return HIT_WALL, seat, 0
    cause, killer, pellets, least = PLAYING, seat, 0, math.inf
    near = things_near(rules, board, x, y, 2 * rules.radius)
    while near.thing:
        index, thing, near = near.thing, board.things[near.thing], next_near(rules, board, near)
        squared = (thing.x - x) ** 2 + (thing.y - y) ** 2
        if squared >= 4 * rules.radius**2:
            continue
        pellets += thing.owner == PELLET
        if is_obstacle(rules, board, index, seat):
            if index == head_of(rules, thing.owner):
                return HEAD_ON, seat, 0
            if squared < least:
                cause = HIT_SELF if thing.owner == seat else HIT_SNAKE
                killer, least = thing.owner, squared
    return cause, killer, pellets


@compiled
def replace_pellets(rules: Rules, board: Board, rng: Rng, seat: int) -> None:
    snake = board.snakes[seat]
    for _ in range(snake.ate):
        near = things_near(rules, board, snake.x, snake.y, 2 * rules.radius)
        while near.thing:
            index, thing, near = near.thing, board.things[near.thing], next_near(rules, board, near)
            squared = (thing.x - snake.x) ** 2 + (thing.y - snake.y) ** 2
            if thing.owner == PELLET and squared < 4 * rules.radius**2:
                remove(rules, board, index)
                drop_pellet(rules, board, rng, index)
                break


@inlined
def is_fatal(rules: Rules, board: Board, action: int) -> bool:
    """Whether the move touches a wall, or a bone where it lies now."""
    snake = board.snakes[rules.seat]
    angle = snake.angle + TURNS[action] * rules.turn_rate
    x, y = snake.x + rules.speed * math.cos(angle), snake.y + rules.speed * math.sin(angle)
    return touch(rules, board, rules.seat, x, y)[0] != PLAYING
