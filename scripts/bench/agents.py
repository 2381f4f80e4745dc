"""The time that agents take for a move, through `evaluate` with its defaults."""

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import gymnasium as gym

from bench.measure import Row, per_second, rate, single_rate
from snake_agents import evaluate

_CARTPOLE_STEPS_FOR_A_MOVE = {"zigzag": 0.2, "astar": 1, "safe": 1, "filler": 3}
_TRIVIAL_AGENTS = {
    "circles": ('def act(board):\n    return "left"\n', 500),
    "reads `food` and `head`, and dies within a few steps": (
        'OPTIONS = {"actions": "absolute"}\n'
        'def act(board):\n    return "up" if board.food[0][0] < board.head[0] else "down"\n',
        20_000,
    ),
}


def time_a_move() -> Iterator[Row]:
    step = 1 / single_rate(gym.make("CartPole-v1"))
    for name, target in _CARTPOLE_STEPS_FOR_A_MOVE.items():
        move = evaluate(name, "grid").seconds_per_move
        beside = f"CartPole step {1e6 * step:.1f} µs"
        yield Row(f"A move of `{name}`", f"{1e6 * move:.2f} µs", beside, move / step, target, False)


def rate_a_guarded_file() -> Iterator[Row]:
    """Whole calls of `evaluate`, with the start of the agent's process, against CartPole's loop.

    The caller only waits meanwhile, so one core does the work on both sides.
    """
    cartpole = single_rate(gym.make("CartPole-v1"))
    with tempfile.TemporaryDirectory() as folder:
        for what, (code, episodes) in _TRIVIAL_AGENTS.items():
            (file := Path(folder, "trivial.py")).write_text(code)
            ours = rate(functools.partial(_guarded_steps, file, episodes))
            beside = f"CartPole {per_second(cartpole)}"
            yield Row(f"A guarded `act` that {what}", per_second(ours), beside, ours / cartpole, 1)


def _guarded_steps(file: Path, episodes: int) -> int:
    report = evaluate(file, "grid", episodes, move_timeout=1)
    assert report.failure is None, report.failure
    return int(report.steps.sum())
