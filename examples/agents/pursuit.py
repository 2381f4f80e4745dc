"""Picks the nearest mouse, and keeps after it for a while. A class can remember such things.

Try it: snake watch pursuit --agent pursuit.py --thoughts
To beat it, aim where the mouse will be, or drive it into a corner.
"""

import math

import numpy as np

from snake_agents import show_path

PATIENCE = 30  # steps


class Chaser:
    def __init__(self):  # called anew for each episode
        self.target, self.chosen_at = None, 0

    def act(self, board):
        tanks, mice = board.tanks, board.mice.positions
        if not len(mice):
            return "forward"
        here = tanks.positions[board.seat]
        if self.target is None or board.steps - self.chosen_at > PATIENCE:
            self.target, self.chosen_at = np.hypot(*(mice - here).T).argmin(), board.steps
        show_path([here, mice[self.target]])
        x, y = mice[self.target] - here
        turn = math.remainder(math.atan2(y, x) - tanks.angles[board.seat], math.tau)
        return "forward" if abs(turn) < 0.05 else "right" if turn > 0 else "left"
