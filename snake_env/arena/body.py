"""How a snake's body moves, appears and goes."""

import math
from typing import Any

from snake_env.arena.board import Board, Rules, bone_of, head_of, put, remove
from snake_env.core.jit import compiled, inlined


@inlined
def face(snake: Any, angle: float) -> None:
    snake.angle = angle - math.tau * math.floor(angle / math.tau)
    snake.dx, snake.dy = math.cos(snake.angle), math.sin(snake.angle)


@inlined
def crawl(rules: Rules, board: Board, seat: int) -> None:
    snake = board.snakes[seat]
    if snake.turn:
        face(snake, snake.angle + snake.turn * rules.turn_rate)
    snake.x += rules.speed * snake.dx
    snake.y += rules.speed * snake.dy
    remove(rules, board, head_of(rules, seat))
    snake.since_bone += rules.speed
    while snake.since_bone >= rules.radius:
        snake.since_bone -= rules.radius
        if snake.growth and snake.length < rules.max_length:
            snake.growth -= 1
        else:
            snake.length -= 1
            remove(rules, board, bone_of(rules, snake, seat, snake.length))
        drop_bone(rules, board, seat, snake.since_bone)
    put(rules, board, head_of(rules, seat), seat, snake.x, snake.y)


@inlined
def drop_bone(rules: Rules, board: Board, seat: int, behind: float) -> None:
    snake = board.snakes[seat]
    snake.newest = snake.newest + 1 if snake.newest < rules.max_length - 2 else 0
    snake.length += 1
    x, y = snake.x - behind * snake.dx, snake.y - behind * snake.dy
    put(rules, board, bone_of(rules, snake, seat, 1), seat, x, y)


@compiled
def lay_snake(rules: Rules, board: Board, seat: int, x: float, y: float, angle: float) -> None:
    """A straight snake of the starting length, with its head here."""
    snake = board.snakes[seat]
    snake.x, snake.y, snake.turn, snake.since_bone = x, y, 0.0, 0.0
    snake.length, snake.growth, snake.newest, snake.alive = 1, 0, 0, True
    face(snake, angle)
    for place in range(rules.start_length - 2, -1, -1):
        drop_bone(rules, board, seat, place * rules.radius)
    put(rules, board, head_of(rules, seat), seat, x, y)


@compiled
def lift_snake(rules: Rules, board: Board, seat: int) -> None:
    snake = board.snakes[seat]
    remove(rules, board, head_of(rules, seat))
    for place in range(1, snake.length):
        remove(rules, board, bone_of(rules, snake, seat, place))
    snake.length = 0
