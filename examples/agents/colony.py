"""Steps toward the nearest food, and splits when it is long. It is asked once for each snake.

Try it: snake duel colony colony.py greedy
To beat it, keep two snakes from racing for the same food.
"""

import numpy as np

STEPS = {"left": (0, -1), "right": (0, 1), "up": (-1, 0), "down": (1, 0)}
LONG = 12


def act(board):
    body, (height, width) = board.you.body, board.size
    cells, food = board.cells, board.food
    distances = {}
    for move, (down, right) in STEPS.items():
        row, column = body[0][0] + down, body[0][1] + right
        # Empty cells and food are above 0; walls and snakes are below.
        if 0 <= row < height and 0 <= column < width and cells[row, column] > 0:
            distances[move] = np.abs(food - (row, column)).sum(axis=1).min(initial=height + width)
    if len(body) >= LONG or not distances:
        return "split"
    return min(distances, key=distances.get)
