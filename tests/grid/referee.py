"""The grid game in slow, plain Python, written from the manual. It shares no code with the kernels.

It has no generator: it takes each start and each new food from the env, and checks that they are
allowed. It is told which moves stuck.
"""

from collections import deque

import numpy as np

STEPS = [(-1, 0), (0, 1), (1, 0), (0, -1)]


class Referee:
    def __init__(self, board, options):
        self.height, self.width = board.size
        self.walls = {tuple(cell) for cell in np.argwhere(board.walls).tolist()}
        self.body, self.heading, self.food = list(board.body), board.heading, set()
        self.score = self.hunger = 0
        self.cause = None
        self.food_wanted = options.get("food", 1)
        self.grow, self.wrap = options.get("grow", True), options.get("wrap", False)
        self.view = options.get("view", 3)
        self.show_food_every = options.get("show_food_every", 1)
        self.win_score = options.get("win_score", 50)
        self.patience = options.get("patience", 2 * self.height * self.width)
        self.absolute = options.get("actions") == "absolute"
        self.actions = range(4 if self.absolute else 3)
        self.pay = {"food": 1, "death": -1, "win": 0, "step": 0, "approach": 0}
        self.pay |= options.get("rewards", {})
        self.room = set(np.ndindex(board.size)) - self.walls
        self.accept_food(board.food)

    def accept_food(self, food):
        free = self.room - set(self.body)
        assert len(set(food)) == len(food) == min(self.food_wanted, len(free))
        assert self.food <= set(food) <= free
        self.food = set(food)

    def shifted(self, cell, down, right):
        row, column = cell[0] + down, cell[1] + right
        return (row % self.height, column % self.width) if self.wrap else (row, column)

    def around(self, cell):
        return [self.shifted(cell, *step) for step in STEPS]

    def turn(self, action):
        if not self.absolute:
            return (self.heading + (0, -1, 1)[action]) % 4
        return self.heading if len(self.body) > 1 and abs(action - self.heading) == 2 else action

    def outcome(self, action):
        """The cause of death or None, the body after the action, and whether it eats."""
        cell = self.around(self.body[0])[self.turn(action)]
        if cell not in self.room:
            return "wall", self.body, False
        if cell in self.body[:-1]:
            return "self", self.body, False
        eats = cell in self.food
        starves = not eats and self.patience is not None and self.hunger + 1 >= self.patience
        body = [cell, *(self.body if eats and self.grow else self.body[:-1])]
        return "starved" if starves else None, body, eats

    def step(self, action, food_after, stuck=False):
        before = self.potential()
        if stuck:
            action = self.heading if self.absolute else 0
        self.cause, body, ate = self.outcome(action)
        if self.cause not in ("wall", "self"):
            self.heading = self.turn(action)
        self.body, self.score = body, self.score + ate
        self.hunger = 0 if ate else self.hunger + 1
        self.food.discard(body[0])
        self.accept_food(food_after)
        if len(body) == len(self.room) if self.grow else self.score == self.win_score:
            self.cause = "won"
        reward = self.pay["step"] + self.pay["approach"] * (self.potential() - before)
        reward += self.pay["food"] * ate
        info = {"score": self.score, "is_success": self.cause == "won", "ate": ate}
        if self.cause:
            reward += self.pay["win" if self.cause == "won" else "death"]
            info["cause"] = self.cause
        return reward, self.cause is not None, info

    def masks(self):
        alive = [self.outcome(action)[0] is None for action in self.actions]
        return alive if any(alive) else [True] * len(alive)

    def way_to_food(self):
        def way(food):
            down, right = food[0] - self.body[0][0], food[1] - self.body[0][1]
            if self.wrap:
                down = min(down, down - self.height, down + self.height, key=abs)
                right = min(right, right - self.width, right + self.width, key=abs)
            return down, right

        ways = [way(food) for food in sorted(self.food)]
        return min(ways, key=lambda it: abs(it[0]) + abs(it[1]), default=(0, 0))

    def potential(self):
        return 0 if self.cause else -sum(map(abs, self.way_to_food()))

    def axes(self):
        return np.array(STEPS[self.heading]), np.array(STEPS[(self.heading + 1) % 4])

    def hunger_share(self):
        return self.hunger / self.patience if self.patience else 0

    def window(self, reach):
        ahead, right = self.axes()
        return [
            self.shifted(self.body[0], *(far * ahead + aside * right).tolist())
            for far in range(reach, -reach - 1, -1)
            for aside in range(-reach, reach + 1)
        ]

    def obstacle(self, cell):
        wait = self.body[::-1].index(cell) if cell in self.body else 0
        return 1 if cell not in self.room else wait and 0.5 + 0.5 * wait / len(self.body)

    def local(self):
        cells, heading = self.window(self.view), np.eye(4)[self.heading] if self.absolute else []
        return np.array([*map(self.obstacle, cells), *(it in self.food for it in cells), *heading])

    def ego(self):
        ahead, right = self.axes()
        head, length, side = self.body[0], len(self.body), max(self.height, self.width)
        window = map(self.obstacle, self.window(3))
        food = np.array([ahead @ self.way_to_food(), right @ self.way_to_food()])
        food *= self.hunger % self.show_food_every == 0
        gaps = [head[0], self.width - 1 - head[1], self.height - 1 - head[0], head[1]]
        edges = np.array([gaps[self.heading], gaps[(self.heading + 1) % 4]])
        status = [length / len(self.room), self.hunger_share(), *edges / side, *edges % 2]
        heading = np.eye(4)[self.heading] if self.absolute else []
        return np.array([*window, *food / side, *np.sign(food), *status, *heading])

    def distances(self, start, free):
        found, queue = {start: 0}, deque([start])
        while queue:
            cell = queue.popleft()
            for other in self.around(cell):
                if other in free and other not in found:
                    found[other] = found[cell] + 1
                    queue.append(other)
        return found

    def lookahead(self):
        rows = []
        for action in self.actions:
            cause, body, _ = self.outcome(action)
            if cause:
                rows.append([1, 0, 0, 0, 0])
                continue
            free = self.room - set(body)
            found = self.distances(body[0], free)
            share = (len(found) - 1) / len(free) if free else 1
            tail = len(body) == 1 or any(cell in found for cell in self.around(body[-1]))
            nearness = max((1 / (found[it] + 1) for it in self.food if it in found), default=0)
            rows.append([0, share, share == 1, tail, nearness])
        best = max(row[4] for row in rows)
        return np.concatenate([self.ego(), *([*row, 0 < row[4] == best] for row in rows)])

    def tabular(self):
        ahead, aside = (np.sign(axis @ self.way_to_food()) + 1 for axis in self.axes())
        cells = [self.around(self.body[0])[(self.heading + turn) % 4] for turn in (0, -1, 1)]
        danger = [cell not in self.room or cell in self.body[:-1] for cell in cells]
        return (
            np.dot(danger, (1, 2, 4)) + 8 * (3 * ahead + aside) + 72 * self.heading * self.absolute
        )

    def grid(self):
        planes = np.zeros((5, max(self.height + 2, 5), max(self.width + 2, 5)), int)
        planes[0], planes[4] = 0 if self.wrap else 255, int(255 * self.hunger_share() + 1e-9)
        field = planes[:, 1:, 1:]
        for cell in np.ndindex(self.height, self.width):
            field[0][cell], field[1][cell] = 255 * (cell in self.walls), 255 * (cell in self.food)
        field[2][self.body[0]] = 255 - 32 * self.heading
        for place, cell in enumerate(self.body):
            field[3][cell] = 255 - 255 * place // len(self.body)
        return planes

    def pixels(self):
        walls, food = self.grid()[:2] > 0
        picture = np.zeros((*walls.shape, 3), int)
        picture[walls], picture[food] = 128, (255, 0, 0)
        length = len(self.body)
        for place, cell in enumerate(self.body):
            picture[1:, 1:][cell] = (0, 64 + 191 * (length - place) // length, 0)
        picture[1:, 1:][self.body[0]] = (64 * self.heading, 255, 255)
        scale = max(84 // max(walls.shape), -(-36 // min(walls.shape)))
        return picture.repeat(scale, axis=0).repeat(scale, axis=1)

    def shortest_meal(self, limit=200_000):
        """The fewest steps to any food, by trying every move from every state; None if none."""
        start = (tuple(self.body), self.heading)
        seen, level, steps = {start}, [start], 0
        while level and (self.patience is None or self.hunger + steps < self.patience):
            steps, following = steps + 1, []
            for body, heading in level:
                for turn, cell in enumerate(self.around(body[0])):
                    backward = abs(turn - heading) == 2 and not (self.absolute and len(body) == 1)
                    if backward or cell not in self.room or cell in body[:-1]:
                        continue
                    if cell in self.food:
                        return steps
                    state = ((cell, *body[:-1]), turn)
                    if state not in seen:
                        seen.add(state)
                        following.append(state)
            level = following
            assert len(seen) < limit
        return None
