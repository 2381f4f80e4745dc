"""The colony's rules in plain Python. It is told the order of moves, and where new food fell."""

from collections import Counter
from dataclasses import dataclass

STEPS = [(0, -1), (0, 1), (-1, 0), (1, 0)]


@dataclass
class Snake:
    colony: int
    body: list
    hunger: int
    score: int = 0


class Referee:
    def __init__(self, board, config):
        self.config, (self.height, self.width) = config, board.size
        self.walls = {
            (r, c) for r in range(self.height) for c in range(self.width) if board.walls[r, c]
        }
        self.food = set(map(tuple, board.food.tolist()))
        self.snakes = {it.id: Snake(it.colony, list(it.body), it.hunger) for it in board.snakes}
        self.births = len(self.snakes)

    def seen_at(self, cell):
        if cell in self.walls or not (0 <= cell[0] < self.height and 0 <= cell[1] < self.width):
            return -0.5
        for snake in self.snakes.values():
            if cell in snake.body:
                return -0.6 if cell == snake.body[0] else -0.55
        return 0.99 if cell in self.food else 0.01

    def view(self, number):
        row, column = self.snakes[number].body[0]
        return [self.seen_at((row + y, column + x)) for y in range(-4, 5) for x in range(-4, 5)]

    def split(self, snake):
        cut = len(snake.body) // 2
        front, rear = snake.body[:cut], snake.body[cut:]
        members = Counter(it.colony for it in self.snakes.values())[snake.colony]
        if front and not set(front) & set(rear) and members < self.config.max_snakes:
            snake.body, self.snakes[self.births] = front, Snake(snake.colony, rear, snake.hunger)
            self.births += 1

    def tick(self, actions):
        """`actions` is by id, in the order of moves. Returns (ate, lost, stuck) by id."""
        ate, moved, events = set(), set(), {}
        for number, action in actions.items():
            snake = self.snakes[number]
            if action == 4:
                self.split(snake)
                continue
            cell = tuple(a + b for a, b in zip(snake.body[0], STEPS[action], strict=True))
            if self.seen_at(cell) > 0:
                moved.add(number)
                snake.body.insert(0, cell)
                if cell in self.food:
                    self.food.remove(cell)
                    ate.add(number)
                    snake.score += 1
                else:
                    snake.body.pop()
        for number, snake in list(self.snakes.items()):
            snake.hunger = 0 if number in ate else snake.hunger + 1
            events[number] = (
                number in ate,
                snake.hunger == 10,
                number in actions and number not in moved,
            )
            if snake.hunger == 10:
                snake.hunger, last = 0, snake.body.pop()
                if not snake.body:
                    self.food.add(last)
                    del self.snakes[number]
        return events

    def accept(self, board):
        assert {
            it.id: Snake(it.colony, list(it.body), it.hunger, it.score) for it in board.snakes
        } == self.snakes
        food = set(map(tuple, board.food.tolist()))
        assert self.food <= food and all(self.seen_at(cell) == 0.01 for cell in food - self.food)
        assert len(food) + sum(len(it.body) for it in self.snakes.values()) == self.config.mass
        cells = [
            sum(len(it.body) for it in self.snakes.values() if it.colony == colony)
            for colony in range(self.config.colonies)
        ]
        assert list(board.colony_cells) == cells
        self.food = food
