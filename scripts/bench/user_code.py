"""What an observation and a reward cost when a user writes them."""

import statistics
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

import snake_env
from bench.measure import Row, batch_rate, per_second
from bench.startup import seconds_of
from snake_env.grid.view import GridView

GRID, BOARDS = "SnakeGrid-v0", 1024
STEPS = [(-1, 0), (0, 1), (1, 0), (0, -1)]


def is_danger(board: GridView, heading: int) -> bool:
    row, column = board.head[0] + STEPS[heading][0], board.head[1] + STEPS[heading][1]
    if not (0 <= row < board.size[0] and 0 <= column < board.size[1]):
        return True
    return board.walls[row, column] or board.free_in[row, column] > 1


@snake_env.observation(gym.spaces.Box(0, 1, (11,), np.float32))
def tutorial(board: GridView, out: np.ndarray) -> None:
    """The features that snake tutorials use: three dangers, the heading, the food's side."""
    for place, turn in enumerate((0, 1, 3)):
        out[place] = is_danger(board, (board.heading + turn) % 4)
    out[3 + board.heading] = 1
    if len(board.food):
        (row, column), (food_row, food_column) = board.head, board.food[0]
        out[7], out[8] = food_column < column, food_column > column
        out[9], out[10] = food_row < row, food_row > row


@snake_env.reward
def careful(board: GridView, events: Any) -> float:
    return events.ate - 5.0 * events.died - 0.001 * board.hunger


def speeds() -> Iterator[Row]:
    options: list[dict] = [{}, {"obs": tutorial}, {"rewards": careful}]
    envs = [gym.make_vec(GRID, BOARDS, **chosen) for chosen in options]
    rounds = [
        [batch_rate(batch, 3) for batch in envs] for _ in range(3)
    ]  # in turn: the gaps are small
    ego, observed, paid = map(statistics.median, zip(*rounds, strict=True))
    beside = f"`ego` {per_second(ego)}"
    yield Row("A user's 11 features", per_second(observed), beside, observed / ego, 1)
    yield Row("Cost of a user's reward", per_second(paid), beside, ego / paid, 1.1, False)
    code = f"import sys, gymnasium; sys.path.append({sys.path[0]!r}); "
    code += f"gymnasium.make('snake_env:{GRID}', obs='{__name__}:tutorial')"
    with tempfile.TemporaryDirectory() as folder:
        seconds = seconds_of(["-c", code], folder)
    yield Row("Their first use on an empty cache, s", f"{seconds:.1f} s", "", seconds, 10, False)
