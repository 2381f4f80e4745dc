"""The least chance of a collision on a small board, by trying every move and every fall of food.

It is slow, plain Python, and shares no code with the agents. It takes no account of hunger.
"""

from fractions import Fraction

import numpy as np

STEPS = [(-1, 0), (0, 1), (1, 0), (0, -1)]


class SurvivalReferee:
    def __init__(self, board, options):
        self.height, self.width = board.size
        self.room = {tuple(cell) for cell in np.argwhere(~board.walls).tolist()}
        self.food_wanted, self.win_score = options.get("food", 1), options.get("win_score", 50)
        self.grow, self.wrap = options.get("grow", True), options.get("wrap", False)
        self.absolute = options.get("actions") == "absolute"
        self.known = {}

    def risk_of(self, board):
        return self.risk(tuple(board.body), board.heading, frozenset(board.food), board.score)

    def risk_of_action(self, board, action):
        turned = (board.heading + (0, -1, 1, 0)[action]) % 4
        heading = action if self.absolute else turned
        if heading not in self.headings(board.body, board.heading):
            heading = board.heading
        return self.risk_of_move(tuple(board.body), heading, frozenset(board.food), board.score)

    def next_to(self, cell, heading):
        row, column = cell[0] + STEPS[heading][0], cell[1] + STEPS[heading][1]
        return (row % self.height, column % self.width) if self.wrap else (row, column)

    def headings(self, body, heading):
        may_reverse = self.absolute and len(body) == 1
        return [it for it in range(4) if may_reverse or abs(it - heading) != 2]

    def is_on_a_loop(self, body, heading, food):
        """If so it can go round for ever: meals only close the gap between head and tail."""
        for first in self.headings(body, heading):
            seen, front = set(body), [(self.next_to(body[0], first), first)]
            for cell, facing in front:
                if cell == body[-1]:
                    return True
                if cell in self.room and cell not in seen:
                    seen.add(cell)
                    fed = (cell, *body) if self.grow and cell in food else body
                    front += [(self.next_to(cell, it), it) for it in self.headings(fed, facing)]
        return False

    def risk(self, body, heading, food, score):
        state = (body, heading, food, score)
        if state not in self.known:
            has_won = len(body) == len(self.room) if self.grow else score >= self.win_score
            least = 0 if has_won or self.is_on_a_loop(body, heading, food) else 1
            for it in self.headings(body, heading):
                least = least and min(least, self.risk_of_move(body, it, food, score))
            self.known[state] = least
        return self.known[state]

    def risk_of_move(self, body, heading, food, score):
        cell = self.next_to(body[0], heading)
        if cell not in self.room or cell in body[:-1]:
            return 1
        if cell not in food:
            return self.risk((cell, *body[:-1]), heading, food, score)
        body, food = (cell, *(body if self.grow else body[:-1])), food - {cell}
        empty = self.room - set(body) - food if len(food) < self.food_wanted else ()
        falls = [food | {it} for it in empty] or [food]
        return Fraction(sum(self.risk(body, heading, it, score + 1) for it in falls), len(falls))
