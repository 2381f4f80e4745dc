"""Heads for the nearest food, and avoids what would kill it on the next step.

Try it: snake watch grid --agent grid.py
To beat it, count the cells that each move leaves within reach.
"""

OPTIONS = {"actions": "absolute"}
STEPS = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}


def act(board):
    (row, column), (height, width) = board.head, board.size
    walls, free_in, food = board.walls, board.free_in, board.food

    def cost(move):
        r, c = row + STEPS[move][0], column + STEPS[move][1]
        if board.wrap:
            r, c = r % height, c % width
        # The tail's cell, where free_in is 1, is empty by the time that the head arrives.
        is_fatal = not (0 <= r < height and 0 <= c < width) or walls[r, c] or free_in[r, c] > 1
        return is_fatal, min((abs(r - y) + abs(c - x) for y, x in food), default=0)

    return min(STEPS, key=cost)
