"""How a snake's body moves, appears and goes."""

import math

import numpy as np
from numpy import uintp

from snake_env.arena.board import BONES_A_SECTION, Board, Params, heads_of, sections_of
from snake_env.compiler.jit import compiled, inlined
from snake_env.kit.spatial_index import add, move, remove


@inlined
def face(snake: np.record, angle: float) -> None:
    snake.angle = angle - math.tau * math.floor(angle / math.tau)
    snake.dx, snake.dy = math.cos(snake.angle), math.sin(snake.angle)


@inlined
def crawl(params: Params, board: Board, seat: int) -> None:
    snake = board.snakes[seat]
    if snake.turn:
        face(snake, snake.angle + snake.turn * params.turn_rate)
    x, y = snake.x + params.speed * snake.dx, snake.y + params.speed * snake.dy
    move(heads_of(params, board), seat, x, y)
    snake.since_bone += params.speed
    while snake.since_bone >= params.radius:
        snake.since_bone -= params.radius
        if snake.growth and snake.length < params.max_length:
            snake.growth, snake.length = snake.growth - 1, snake.length + 1
        if snake.head + 1 == (seat + 1) * params.room:
            copy_back(params, board, seat)
        drop_bone(board, snake, snake.since_bone)
        place_sections(params, board, seat)
    board.bones[uintp(snake.head)].x, board.bones[uintp(snake.head)].y = x, y


@inlined
def drop_bone(board: Board, snake: np.record, behind: float) -> None:
    """The bone takes the head's place in `bones`, and the head the next."""
    bone = board.bones[uintp(snake.head)]
    bone.x, bone.y = snake.x - behind * snake.dx, snake.y - behind * snake.dy
    snake.head += 1


@inlined
def copy_back(params: Params, board: Board, seat: int) -> None:
    """Move a snake from the end of its share of `bones` to the start."""
    snake, first = board.snakes[seat], seat * params.room
    for place in range(snake.length):
        old, new = board.bones[snake.head - snake.length + 1 + place], board.bones[first + place]
        new.x, new.y = old.x, old.y
    snake.head = first + snake.length - 1


@inlined
def place_sections(params: Params, board: Board, seat: int) -> None:
    """Put each section at its middle bone. One that is not yet in use has a count of 0."""
    snake, sections = board.snakes[uintp(seat)], sections_of(params, board)
    for first in range(0, snake.length, BONES_A_SECTION):
        which = (seat * params.room + first) // BONES_A_SECTION
        section, count = board.sections[uintp(which)], min(snake.length - first, BONES_A_SECTION)
        middle = board.bones[uintp(snake.head - first - count // 2)]
        if section.count:
            move(sections, which, middle.x, middle.y)
        else:
            section.x, section.y, section.owner, section.first = middle.x, middle.y, seat, first
            add(sections, which)
        section.count, section.reach = count, (count // 2) * params.radius


@compiled
def lay_snake(params: Params, board: Board, seat: int, x: float, y: float, angle: float) -> None:
    """A straight snake of the starting length, with its head here."""
    snake, share = board.snakes[seat], params.room // BONES_A_SECTION
    snake.x, snake.y, snake.turn, snake.since_bone = x, y, 0.0, 0.0
    snake.length, snake.growth, snake.alive = params.start_length, 0, True
    snake.head = seat * params.room
    face(snake, angle)
    for place in range(params.start_length - 2, -1, -1):
        drop_bone(board, snake, place * params.radius)
    board.bones[snake.head].x, board.bones[snake.head].y = x, y
    add(heads_of(params, board), seat)
    for section in board.sections[seat * share : (seat + 1) * share]:
        section.count = 0
    place_sections(params, board, seat)


@inlined
def lift_snake(params: Params, board: Board, seat: int) -> None:
    snake = board.snakes[seat]
    for first in range(0, snake.length, BONES_A_SECTION):
        remove(sections_of(params, board), (seat * params.room + first) // BONES_A_SECTION)
    snake.length = 0
