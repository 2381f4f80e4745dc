"""Prints the table of docs/performance.md with the time of a step through every interface."""

import gc
import time
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np

import snake_env
from snake_env.engine.registry import find_id

BATCHES = (1, 64, 4096)
#: Boards that nothing was tuned to.
BOARDS: dict[str, dict[str, dict[str, Any]]] = {
    "grid": {"7x9": {"size": (7, 9)}, "70x50": {"size": (70, 50), "food": 5}},
    "battle": {"7x7": {"size": 7, "snakes": 2}, "19x19": {"size": 19, "snakes": 8}},
    "arena": {
        "2 snakes": {"size": 350, "snakes": 2, "food": 3},
        "30 snakes": {"size": 1700, "snakes": 30, "food": 60},
    },
    "colony": {
        "24x24": {"size": 24, "walls": 15, "colonies": 2, "snakes": 2, "mass": 60},
        "150x150": {"size": 150, "walls": 500, "colonies": 8, "snakes": 12, "mass": 2200},
    },
    "pursuit": {
        "5 mice": {"size": 300, "mice": 5},
        "150 mice": {"size": 2000, "mice": 150, "tanks": 4, "crowd": True},
    },
}
_SECONDS, _LEAST_CALLS = 0.08, 3


def microseconds(step: Callable[[], tuple[float, int]]) -> str:
    """`step` returns the seconds that count and the steps made. The first call is not timed."""
    step()
    gc.freeze()  # a full collection, with torch loaded, takes longer than a cell is timed
    began, results = time.perf_counter(), list[tuple[float, int]]()
    while len(results) < _LEAST_CALLS or time.perf_counter() - began < _SECONDS:
        results.append(step())
    seconds, steps = np.sum(results, axis=0)
    return np.format_float_positional(1e6 * seconds / steps, 2, fractional=False, trim="-")


def _stepper(env: Any, kind: str) -> Callable[[], tuple[float, int]]:
    game = getattr(env, "unwrapped", env).batch.game
    choices, generator = len(game.action_names), np.random.default_rng(0)
    first = env.reset()
    rows = len(first[0]) if kind == "crowd" else getattr(env, "num_envs", 1)

    def step() -> tuple[float, int]:
        nonlocal rows
        actions: Any = generator.integers(
            choices, size=len(env.agents) if kind == "parallel" else rows
        )
        steps = len(actions)
        if kind == "parallel":
            actions = dict(zip(env.agents, actions.tolist(), strict=True))
        elif kind == "single":
            actions = int(actions[0])
        began = time.perf_counter()
        result = env.step(actions)
        if (kind == "single" and (result[2] or result[3])) or (
            kind == "parallel" and not env.agents
        ):
            env.reset()
        seconds = time.perf_counter() - began
        rows = len(result[0]) if kind == "crowd" else rows
        return seconds, steps

    return step


def _adapter_cells(game: str, options: dict[str, Any]) -> Iterator[str]:
    env_id = find_id(game)
    yield microseconds(_stepper(gym.make(env_id, **options), "single"))
    for make in (gym.make_vec, snake_env.sb3.make_vec_env):
        yield " / ".join(
            microseconds(_stepper(make(env_id, size, **options), "batch")) for size in BATCHES
        )
    if game == "grid":
        yield from ("", "")
        return
    yield microseconds(_stepper(snake_env.parallel_env(env_id, **options), "parallel"))
    yield " / ".join(
        microseconds(_stepper(snake_env.crowd_env(env_id, size, **options), "crowd"))
        for size in BATCHES
    )


if __name__ == "__main__":
    print("| Game | Board | `gym.make` | `make_vec` | SB3 | PettingZoo | `crowd_env` |")
    print("|---" * 7 + "|")
    for game, boards in BOARDS.items():
        for board, options in boards.items():
            print(f"| {game} | {board} | {' | '.join(_adapter_cells(game, options))} |", flush=True)
