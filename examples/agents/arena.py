"""Looks a little way ahead on each side, and takes the clear way that is nearest to a pellet.

Try it: snake watch arena --agent arena.py
To beat it, work out where the other heads are going.
"""

import numpy as np

TURNS = {"forward": 0.0, "left": -0.6, "right": 0.6}  # radians, clockwise
LOOK_AHEAD, ROOM = 40, 30


def act(board):
    you, (height, width), food = board.you, board.size, board.food
    rivals = [snake.bones for seat, snake in enumerate(board.snakes) if seat != board.seat]
    bones = np.vstack([you.bones[15:], *rivals])  # its own neck is no danger

    def cost(move):
        angle = you.angle + TURNS[move]
        way = np.array([np.cos(angle), np.sin(angle)])
        x, y = ahead = you.bones[0] + LOOK_AHEAD * way
        room = min(x, y, width - x, height - y, distance(ahead, bones))
        return max(ROOM - room, 0), distance(you.bones[0] + 10 * way, food)

    return min(TURNS, key=cost)


def distance(point, points):
    """To the nearest of them."""
    return np.hypot(*(points - point).T).min(initial=np.inf)
