"""Prints the microseconds of a step for every game, adapter, observation and agent.

python scripts/timings.py [interfaces] [agents] [growth]
"""

import gc
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np

import snake_agents
import snake_env
from snake_agents.profiles.registry import profile_of
from snake_env.engine.registry import find_id, game_type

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
#: Ten times the default board's area, with ten times as much on it. The battle stops at 25x25.
TEN_TIMES: dict[str, dict[str, Any]] = {
    "grid": {"size": 38, "food": 10},
    "battle": {"size": 25, "snakes": 16},
    "arena": {"size": 1900, "snakes": 40, "food": 80},
    "colony": {"size": 202, "walls": 1000, "colonies": 40, "mass": 4000},
    "pursuit": {"size": (1520, 2530), "mice": 150, "tanks": 10},
}
#: Who plays every seat of those boards.
PLAYERS = {
    "grid": "safe",
    "battle": "flood",
    "arena": "hunter",
    "colony": "neural",
    "pursuit": "fuzzy",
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
    # Pictures for every snake of 4,096 boards would take gigabytes.
    sizes = BATCHES[:2] if options["obs"] in ("pixels", "planes") else BATCHES
    yield " / ".join(
        microseconds(_stepper(snake_env.crowd_env(env_id, size, **options), "crowd"))
        for size in sizes
    )


def _agent_cell(game: str, name: str, options: dict[str, Any], boards: int) -> str:
    envs = gym.make_vec(find_id(game), boards, **options)
    agent, (observations, _) = snake_agents.make(name, envs), envs.reset(seed=0)

    def play() -> tuple[float, int]:
        """Planners think in bursts, so small batches play on for longer."""
        nonlocal observations
        seconds, moves = 0.0, max(256 // boards, 4)
        for _ in range(moves):
            began = time.perf_counter()
            actions = agent.predict(observations)[0]
            seconds += time.perf_counter() - began
            observations = envs.step(actions)[0]
        return seconds, moves * boards

    return microseconds(play)


def _growth_cells(game: str, options: dict[str, Any]) -> str:
    """The microseconds and the kilobytes for each of 64 boards, with the agents' share of both."""
    name, boards = PLAYERS[game], 64
    options = options | ({} if game == "grid" else {"opponents": name})

    def start() -> Callable[[], tuple[float, int]]:
        envs = gym.make_vec(find_id(game), boards, **options)
        agent, (observations, _) = snake_agents.make(name, envs), envs.reset(seed=0)

        def play() -> tuple[float, int]:
            nonlocal observations
            began = time.perf_counter()
            for _ in range(20):
                observations = envs.step(agent.predict(observations)[0])[0]
            return time.perf_counter() - began, 20 * boards

        return play

    took = microseconds(start())
    tracemalloc.start()
    start()()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{took} | {peak / boards / 1000:,.0f}"


def interfaces() -> Iterator[str]:
    yield "| Game | Board | `obs` | `gym.make` | `make_vec` | SB3 | PettingZoo | `crowd_env` |"
    yield "|---" * 8 + "|"
    for game, boards in BOARDS.items():
        for board, options in boards.items():
            for obs in game_type(game).observations:
                cells = " | ".join(_adapter_cells(game, options | {"obs": obs}))
                yield f"| {game} | {board} | `{obs}` | {cells} |"


def agents() -> Iterator[str]:
    yield "| Game | Agent | Small board | Large board |\n|---|---|---|---|"
    for game, boards in BOARDS.items():
        for name in profile_of(game).agents:
            each = (
                " / ".join(_agent_cell(game, name, options, size) for size in BATCHES)
                for options in boards.values()
            )
            yield f"| {game} | `{name}` | {' | '.join(each)} |"


def growth() -> Iterator[str]:
    yield "| Game | Players | Default: µs | kB | Large: µs | kB |"
    yield "|---" * 6 + "|"
    for game, options in TEN_TIMES.items():
        cells = " | ".join(_growth_cells(game, board) for board in ({}, options))
        yield f"| {game} | `{PLAYERS[game]}` | {cells} |"


TABLES = {table.__name__: table for table in (interfaces, agents, growth)}

if __name__ == "__main__":
    for table in sys.argv[1:] or TABLES:
        for line in TABLES[table]():
            print(line, flush=True)
        print()
