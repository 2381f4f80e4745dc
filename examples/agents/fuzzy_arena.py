"""A fuzzy controller for the arena: rules give each move threats; the least dangerous is played.

Try it: snake watch arena --agent fuzzy_arena.py --thoughts
Change a weight or a bound in `threats`, or add a rule. Use min for AND, max for OR, 1 - x for NOT.
To beat it, add a threat for a rival's head that is near AND faces you.
"""

import numpy as np

from snake_agents import show_bars, show_cells
from snake_agents.fuzzy import Chooser, choose, least_danger, membership

FEELERS = {"forward": 0, "left": -45, "right": 45}  # degrees to the right of the heading
FEELER_LENGTH = 30
CHOOSER = Chooser(distance=1, angle=0.1, time=0, reach=1000)


def threats(board, feeler, bones, pellet_angle):
    """The rules. Each is a weight times how true a statement about this move is."""
    (height, width), angle = board.size, board.you.angle + np.radians(feeler)
    x, y = board.you.bones[0] + FEELER_LENGTH * np.array([np.cos(angle), np.sin(angle)])
    to_bone = np.hypot(*(bones - (x, y)).T).min(initial=np.inf)
    to_wall = min(x, y, width - x, height - y)

    is_near_a_snake = membership(to_bone, zero_at=50, one_at=0)
    is_near_a_wall = membership(to_wall, zero_at=25, one_at=-15)
    is_off_course = membership(abs(pellet_angle - feeler / 4), zero_at=0, one_at=180)
    return {
        "snake": 1.0 * is_near_a_snake,
        "wall": 1.0 * is_near_a_wall,
        "off course": 0.2 * is_off_course,
    }


def angle_to_pellet(board):
    """The degrees to the right at which the most appealing pellet lies; 0 if there is none."""
    x, y = (board.food - board.you.bones[0]).T
    angles = (np.degrees(np.arctan2(y, x) - board.you.angle) + 180) % 360 - 180
    pellet = choose(CHOOSER, np.hypot(x, y), angles)
    if pellet < 0:
        return 0
    show_cells([board.food[pellet]])
    return angles[pellet]


def act(board):
    rivals = [snake.bones for seat, snake in enumerate(board.snakes) if seat != board.seat]
    bones = np.vstack([board.you.bones[12:], *rivals])  # its own neck is no danger
    angle = angle_to_pellet(board)
    by_move = {move: threats(board, feeler, bones, angle) for move, feeler in FEELERS.items()}
    for move, named in by_move.items():
        show_bars(named, title=move)
    best, _ = least_danger([named.values() for named in by_move.values()])
    return list(FEELERS)[best]
