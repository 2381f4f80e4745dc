"""The observation `moves`: some numbers about each move, and some about the snake."""

from collections.abc import Callable

import numpy as np
from numpy import float32, uintp

from snake_env.battle.board import (
    FULL_HEALTH,
    Board,
    Params,
    count_exits,
    distance,
    health_after,
    is_deadly,
    longest_beside,
    middle,
    nearest_food,
    neighbour,
    own_snake,
    point_of,
    way_between,
)
from snake_env.battle.steer import action_count, direction_of
from snake_env.battle.territory import Land, Window, common, count, divide, open_window, room_after
from snake_env.compiler.jit import compiled, inlined

# For each measure of a move: the most that its mean shows, and a clear difference from that mean.
_OF_LAND = [(121, 8), (24, 3), (40, 4), (40, 3), (12, 1), (4, 1), (8, 1)]
_OF_PLACE = [(20, 1), (20, 1), (8, 1), (12, 1), (2, 1), (3, 1)]
_MOST, _CLEAR = np.array(2 * _OF_LAND + _OF_PLACE, float32).T.copy()
_PER_UNIT = 1 / _MOST
LAND, MEASURES = len(_OF_LAND), len(_MOST)
FACTS, OF_THE_SNAKE = 8, 8
OF_A_MOVE = FACTS + MEASURES


@inlined
def moves_size(params: Params) -> int:
    return OF_A_MOVE * action_count(params) + MEASURES + OF_THE_SNAKE


@inlined
def part(amount: int, whole: int) -> np.float32:
    return float32(max(min(amount, whole), -whole)) * (float32(1) / float32(whole))


@inlined
def observe_moves(
    params: Params, board: Board, openings: np.ndarray, out: np.ndarray, i: int
) -> None:
    """All is 0 for a move that dies at once, and for a snake that is out."""
    snake, vector = own_snake(params, board), out[i]
    for place in range(len(vector)):
        vector[place] = 0
    if not snake.alive:
        return
    window, enough = open_window(params, board, openings), 2 * snake.length
    food, rival = nearest_food(params, board, snake.head), nearest_rival(params, board)
    for action in range(action_count(params)):
        direction = direction_of(params, snake, action)
        cell = neighbour(params, snake.head, direction)
        if is_deadly(params, board, snake, cell):
            continue
        mine, theirs = divide(params, window, openings, cell)
        land, room = count(mine.squares), enough
        if land < enough:
            room = room_after(params, window, openings, cell, enough)
        met = longest_beside(params, board, params.player, cell)
        move = vector[uintp(OF_A_MOVE * action) :]
        move[0], move[1] = 1, met > snake.length
        move[2], move[3] = met == snake.length, 0 < met < snake.length
        move[4] = part(health_after(params, board, snake, cell) - snake.health + 1, FULL_HEALTH)
        move[5], move[6], move[7] = part(land, enough), part(room, enough), room >= snake.length
        measure_land(window, mine, move[FACTS:])
        measure_land(window, theirs, move[FACTS + LAND :])
        move[FACTS + 2 * LAND] = distance(params, cell, food)
        measure_place(params, board, cell, direction, rival.head, move[FACTS + 2 * LAND + 1 :])
    if params.absolute:
        compare_directions(vector)
    else:
        compare_turns(vector)

    rest, lead = vector[len(vector) - OF_THE_SNAKE :], snake.length - rival.length
    spare = snake.health - distance(params, snake.head, food)
    rest[0], rest[1] = part(snake.health, FULL_HEALTH), 1 - part(max(spare, 0), 20)
    rest[2], rest[3], rest[4] = part(snake.length, 50), part(lead, 8), part(lead, 1)
    rest[5], rest[6] = part(rival.health, FULL_HEALTH), distance(params, snake.head, rival.head) & 1
    rest[7] = part(board.state.living - 2, 4)


@inlined
def measure_land(window: Window, land: Land, out: np.ndarray) -> None:
    bodies, food = (~window.free[0], ~window.free[1]), count(common(land.squares, window.food))
    out[0], out[1] = count(land.squares), count(common(land.squares, bodies))
    out[2], out[3] = count(common(land.squares, window.rim)), count(land.near)
    out[4], out[5], out[6] = land.rounds, food, (food > 0) * max(8 - land.rounds_to_food, 0)


@inlined
def measure_place(
    params: Params, board: Board, cell: int, heading: int, rival: int, out: np.ndarray
) -> None:
    (x, y), (right, up) = point_of(params, cell), way_between(params, cell, rival)
    out[0], out[1] = abs(right) + abs(up), min(abs(right), abs(up))
    out[2] = distance(params, cell, middle(params, board))
    out[3] = 2 if params.wrap else min(x, y, params.width - 1 - x, params.height - 1 - y, 2)
    out[4] = count_exits(params, board, cell, heading)


def _comparing(moves: int) -> Callable[[np.ndarray], None]:
    """A net learns sooner from how moves differ than from measures that are nearly alike.

    With the number of moves fixed, it compiles to vector instructions.
    """

    @compiled
    def compare(vector: np.ndarray) -> None:
        fourth = vector[3 * OF_A_MOVE] if moves == 4 else float32(0)
        playable = vector[0], vector[OF_A_MOVE], vector[2 * OF_A_MOVE], fourth
        share = float32(1) / max(playable[0] + playable[1] + playable[2] + fourth, float32(1))
        for place in range(MEASURES):
            mean = float32(0)
            for action in range(moves):
                mean += vector[OF_A_MOVE * action + FACTS + place]
            mean *= share
            vector[OF_A_MOVE * moves + place] = min(mean * _PER_UNIT[place], float32(1))
            for action in range(moves):
                at = OF_A_MOVE * action + FACTS + place
                above = (vector[at] - mean) * playable[action]
                vector[at] = above / (abs(above) + _CLEAR[place])

    return compare


compare_turns, compare_directions = _comparing(3), _comparing(4)


@inlined
def nearest_rival(params: Params, board: Board) -> np.record:
    """The nearest living rival or, if there is none, the snake itself."""
    head, nearest, least = own_snake(params, board).head, params.player, 1 << 30
    for seat in range(board.state.starters):
        steps = distance(params, head, board.snakes[seat].head)
        if board.snakes[seat].alive and seat != params.player and steps < least:
            nearest, least = seat, steps
    return board.snakes[uintp(nearest)]
