"""What a player can see of a battle board."""

from typing import Any, NamedTuple

import numpy as np

from snake_env.battle.board import Board, Params
from snake_env.battle.request import Point, game_entry, hazards_entry, points, snake_entry
from snake_env.support import checks
from snake_env.views.lazy import Index, lazy_array, lazy_tuple, mapped
from snake_env.views.view import MultiplayerView


class Snake(NamedTuple):
    """One of `board.snakes`. Its fields mean what those of the same names on `board` do."""

    seat: int
    #: (x, y) of each cell, head first. Stacked cells repeat their square.
    body: tuple[Point, ...]
    head: Point
    length: int
    health: int
    heading: int


class BattleView(MultiplayerView):
    """A live, read-only view. Positions are (x, y), from 0, with y up; `str` gives a map."""

    _arrays: Board
    _params: Params

    @property
    def turn(self) -> int:
        """The turn's number, which counts those before a position that the game started from."""
        return self._arrays.state.turn

    @property
    def wrap(self) -> bool:
        """Whether each edge leads to the opposite one."""
        return self._params.wrap

    @property
    def royale(self) -> bool:
        """Whether hazards close in from the sides."""
        return self._params.royale

    @property
    def constrictor(self) -> bool:
        """Whether there is no food, and snakes grow on every turn."""
        return self._params.constrictor

    @property
    def hazard_damage(self) -> int:
        """The health that a turn on a hazard costs."""
        return self._params.hazard_damage

    @property
    def alive(self) -> bool:
        """Whether it is in the game. Once it is out, its other fields stay as they were then."""
        return bool(self._arrays.snakes[self._params.player]["alive"])

    @property
    def head(self) -> Point:
        """The (x, y) of the head of the snake that is asked."""
        return _point(self._params.width, int(self._arrays.snakes[self._params.player]["head"]))

    @property
    def body(self) -> tuple[Point, ...]:
        """Its cells, head first. Stacked cells repeat their square."""
        return _body(self, self._params.player)

    @property
    def length(self) -> int:
        """The number of cells in `body`."""
        return int(self._arrays.snakes[self._params.player]["length"])

    @property
    def health(self) -> int:
        """From 100 down to 0, at which it is out."""
        return int(self._arrays.snakes[self._params.player]["health"])

    @property
    def heading(self) -> int:
        """0 up, 1 right, 2 down, 3 left. It is up until the first move."""
        return int(self._arrays.snakes[self._params.player]["heading"])

    @property
    def score(self) -> int:
        """The rivals that it has outlasted; if it started alone, the turns that it has survived."""
        return int(self._arrays.snakes[self._params.player]["score"])

    @property
    def snakes(self) -> tuple[Snake, ...]:
        """The living snakes, by seat."""
        return lazy_tuple(_living_snake, (self, -1), self._arrays.state.living)

    @property
    def rivals(self) -> tuple[Snake, ...]:
        """The living snakes, without the one that is asked."""
        count = self._arrays.state.living - self.alive
        return lazy_tuple(_living_snake, (self, self._params.player), count)

    @property
    def food(self) -> tuple[Point, ...]:
        """The (x, y) of each food, oldest first."""
        return mapped(_point, self._params.width, self._arrays.foods[: self._arrays.state.food])

    @property
    def hazards(self) -> np.ndarray:
        """By [x, y], how many times each cell is a hazard."""
        return lazy_array(_hazards_at, self, (self._params.width, self._params.height))

    @property
    def free_in(self) -> np.ndarray:
        """By [x, y], the turn from now on which a body's cell is free (a tail's is 1); else 0."""
        return lazy_array(_free_in, self, (self._params.width, self._params.height))

    def is_on_field(self) -> bool:
        return self.alive

    def snake(self, seat: int) -> Snake:
        """The snake in any seat. One that is out is as it was then."""
        return _snake(self, checks.whole("seat", seat, 0, len(self._params.built_in) - 1))

    def just_out(self) -> list[Snake]:
        """Those that went out on the last turn."""
        snakes = self._arrays.snakes
        return [*map(self.snake, np.flatnonzero((snakes["cause"] > 0) & ~snakes["alive"]).tolist())]

    def request(
        self, seat: int | None = None, game_id: str = "game", timeout: int = 500
    ) -> dict[str, Any]:
        """What the bot in a seat would be sent by Battlesnake's engine."""
        params, you = self._params, self.snake(self.seat if seat is None else seat)
        if not you.length:
            raise checks.BadValue(f"this game's position had no snake for seat {you.seat}")
        return {
            "game": game_entry(params, self._arrays.state.alone, game_id, timeout),
            "turn": self.turn,
            "board": {
                "height": params.height,
                "width": params.width,
                "snakes": [
                    snake_entry(snake.seat, snake.body, snake.health) for snake in self.snakes
                ],
                "food": points(self.food),
                "hazards": hazards_entry(self.hazards),
            },
            "you": snake_entry(you.seat, you.body, you.health),
        }

    def __str__(self) -> str:
        symbols = np.where(self.hazards, "~", ".")
        for cell in self.food:
            symbols[cell] = "*"
        for snake in self.snakes:
            symbols[tuple(np.transpose(snake.body))] = chr(ord("a") + snake.seat)
            symbols[snake.head] = chr(ord("A") + snake.seat)
        return "\n".join(map("".join, symbols.T[::-1].tolist()))


def _point(width: int, cell: int) -> Point:
    return cell % width, cell // width


def _hazards_at(view: BattleView, x: Index, y: Index) -> np.integer:
    return np.int64(view._arrays.hazards[y * view._params.width + x])


def _free_in(view: BattleView, x: Index, y: Index) -> Index:
    board, cell = view._arrays, y * view._params.width + x
    content = board.cells[cell]
    seat = np.maximum(content - 1, 0)
    place = (board.places[cell] - board.snakes["front"][seat]) & (board.bodies.shape[1] - 1)
    return (content > 0) * np.int64(board.snakes["length"][seat] - place)


def _segment(source: tuple[BattleView, int, int, int], place: Index) -> np.ndarray:
    view, seat, front, last = source
    ring = view._arrays.bodies[seat]
    return ring[(front + np.minimum(place, last)) & (len(ring) - 1)]


def _body(view: BattleView, seat: int) -> tuple[Point, ...]:
    snake = view._arrays.snakes[seat]
    length = int(snake["length"])
    source = (view, seat, int(snake["front"]), length - int(snake["stacked"]) - 1)
    return mapped(_point, view._params.width, lazy_array(_segment, source, (length,)))


def _snake(view: BattleView, seat: int) -> Snake:
    snake = view._arrays.snakes[seat]
    head = _point(view._params.width, int(snake["head"]))
    length, health, heading = int(snake["length"]), int(snake["health"]), int(snake["heading"])
    return Snake(seat, _body(view, seat), head, length, health, heading)


def _living_snake(source: tuple[BattleView, int], place: int) -> Snake:
    """`source` has the view, and a seat to leave out."""
    seat, is_alive = -1, source[0]._arrays.snakes["alive"]
    while place >= 0:
        seat += 1
        if seat != source[1] and is_alive[seat]:
            place -= 1
    return _snake(source[0], seat)
