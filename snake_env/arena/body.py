"""How a snake's body moves, appears and goes."""

import math

import numpy as np

from snake_env.arena.board import Board, Params, bone_of, head_of, put, remove
from snake_env.engine.jit import compiled, inlined


@inlined
def face(snake: np.record, angle: float) -> None:
    snake.angle = angle - math.tau * math.floor(angle / math.tau)
    snake.dx, snake.dy = math.cos(snake.angle), math.sin(snake.angle)


@inlined
def crawl(params: Params, board: Board, seat: int) -> None:
    snake = board.snakes[seat]
    if snake.turn:
        face(snake, snake.angle + snake.turn * params.turn_rate)
    snake.x += params.speed * snake.dx
    snake.y += params.speed * snake.dy
    remove(params, board, head_of(params, seat))
    snake.since_bone += params.speed
    while snake.since_bone >= params.radius:
        snake.since_bone -= params.radius
        if snake.growth and snake.length < params.max_length:
            snake.growth -= 1
        else:
            snake.length -= 1
            remove(params, board, bone_of(params, snake, seat, snake.length))
        drop_bone(params, board, seat, snake.since_bone)
    put(params, board, head_of(params, seat), seat, snake.x, snake.y)


@inlined
def drop_bone(params: Params, board: Board, seat: int, behind: float) -> None:
    snake = board.snakes[seat]
    snake.newest = snake.newest + 1 if snake.newest < params.max_length - 2 else 0
    snake.length += 1
    x, y = snake.x - behind * snake.dx, snake.y - behind * snake.dy
    put(params, board, bone_of(params, snake, seat, 1), seat, x, y)


@compiled
def lay_snake(params: Params, board: Board, seat: int, x: float, y: float, angle: float) -> None:
    """A straight snake of the starting length, with its head here."""
    snake = board.snakes[seat]
    snake.x, snake.y, snake.turn, snake.since_bone = x, y, 0.0, 0.0
    snake.length, snake.growth, snake.newest, snake.alive = 1, 0, 0, True
    face(snake, angle)
    for place in range(params.start_length - 2, -1, -1):
        drop_bone(params, board, seat, place * params.radius)
    put(params, board, head_of(params, seat), seat, x, y)


@compiled
def lift_snake(params: Params, board: Board, seat: int) -> None:
    snake = board.snakes[seat]
    remove(params, board, head_of(params, seat))
    for place in range(1, snake.length):
        remove(params, board, bone_of(params, snake, seat, place))
    snake.length = 0
