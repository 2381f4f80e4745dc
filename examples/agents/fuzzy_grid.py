"""A fuzzy controller for the grid: rules give each move threats, and the least dangerous is played.

Try it: snake watch grid --agent fuzzy_grid.py --thoughts
Change a weight or a bound in `threats`, or add a rule. Use min for AND, max for OR, 1 - x for NOT.
To beat it, add a threat for a move after which the head cannot reach the tail.
"""

import math

from snake_agents import show_bars
from snake_agents.fuzzy import least_danger, membership

TURNS = {"forward": 0, "left": -1, "right": 1}
STEPS = [(-1, 0), (0, 1), (1, 0), (0, -1)]  # for each heading: up, right, down, left


def threats(board, heading):
    """The rules. Each is a weight times how true a statement about this move is."""
    (down, right), (row, column) = STEPS[heading], board.head
    food_row, food_column = min(board.food, key=lambda food: math.dist(food, board.head))
    ahead = (food_row - row) * down + (food_column - column) * right
    aside = (food_column - column) * down - (food_row - row) * right
    angle = abs(math.degrees(math.atan2(aside, ahead)))
    room = free_cells(board, heading)

    is_blocked = membership(room, zero_at=1, one_at=0)
    is_a_dead_end = membership(room, zero_at=4, one_at=1)
    is_long = membership(board.length, zero_at=5, one_at=30)
    is_off_course = membership(angle, zero_at=0, one_at=180)
    return {
        "crash": 1.0 * is_blocked,
        "dead end": 0.4 * min(is_a_dead_end, is_long),
        "off course": 0.6 * is_off_course,
    }


def free_cells(board, heading):
    """How many steps the snake could go straight on in this heading."""
    (height, width), (row, column) = board.size, board.head
    walls, free_in = board.walls, board.free_in
    for steps in range(max(height, width)):
        row, column = row + STEPS[heading][0], column + STEPS[heading][1]
        if board.wrap:
            row, column = row % height, column % width
        is_inside = 0 <= row < height and 0 <= column < width
        if not is_inside or walls[row, column] or free_in[row, column] > steps + 1:
            break
    return steps


def act(board):
    by_move = {move: threats(board, (board.heading + turn) % 4) for move, turn in TURNS.items()}
    for move, named in by_move.items():
        show_bars(named, title=move)
    best, _ = least_danger([named.values() for named in by_move.values()])
    return list(TURNS)[best]
