"""The built-in opponent, `greedy`."""

from numpy import int64, uint64, uintp

from snake_env.battle.board import (
    Board,
    Params,
    count_exits,
    distance,
    health_after,
    is_deadly,
    longest_beside,
    nearest_food,
    neighbour,
)
from snake_env.compiler.jit import inlined
from snake_env.engine.rng import scramble

# What each danger counts for, in steps toward food.
_DEAD_END, _HEAD_ON, _HURT = 400, 200, 3


@inlined
def greedy_direction(params: Params, board: Board, seat: int) -> int:
    """Toward the nearest food, but away from death, a dead end and a head that it cannot beat."""
    snake = board.snakes[uintp(seat)]
    food, best, least = nearest_food(params, board, snake.head), int(snake.heading), 1 << 30
    # Ties go by a hash of the position, so that no direction is favoured.
    noise = int64(scramble(uint64(board.state.turn << 10 | snake.head)) >> uint64(40))
    for turn in range(-1, 2):
        direction = (snake.heading + turn) & 3
        cell = neighbour(params, snake.head, direction)
        if is_deadly(params, board, snake, cell):
            continue
        health = health_after(params, board, snake, cell)
        cost = distance(params, cell, food) + _HURT * (health < snake.health - 1)
        cost += _HEAD_ON * (longest_beside(params, board, seat, cell) >= snake.length)
        cost += _DEAD_END * (count_exits(params, board, cell, direction) == 0)
        cost = cost << 6 | (noise >> 6 * direction) & 63
        if cost < least:
            best, least = direction, cost
    return best
