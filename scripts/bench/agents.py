"""The time that agents take for a move, through `evaluate` with its defaults."""

from collections.abc import Iterator

import gymnasium as gym

from bench.measure import Row, single_rate
from snake_agents import evaluate

_CARTPOLE_STEPS_FOR_A_MOVE = {"zigzag": 0.2, "astar": 1, "safe": 1, "filler": 3}


def time_a_move() -> Iterator[Row]:
    step = 1 / single_rate(gym.make("CartPole-v1"))
    for name, target in _CARTPOLE_STEPS_FOR_A_MOVE.items():
        move = evaluate(name, "grid").seconds_per_move
        beside = f"CartPole step {1e6 * step:.1f} µs"
        yield Row(f"A move of `{name}`", f"{1e6 * move:.2f} µs", beside, move / step, target, False)
