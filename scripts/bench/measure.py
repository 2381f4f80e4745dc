"""How steps are timed."""

import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import numpy as np

import snake_env

_ROUNDS, _ROUND_SECONDS = 5, 0.2


class Row(NamedTuple):
    what: str
    ours: str
    beside: str
    ratio: float
    target: float
    at_least: bool = True


def rate(run: Callable[[], int]) -> float:
    """The median steps a second of `run`, which returns its steps. The first call is not timed."""
    run()
    rates = []
    for _ in range(_ROUNDS):
        steps, began = 0, time.perf_counter()
        while (seconds := time.perf_counter() - began) < _ROUND_SECONDS:
            steps += run()
        rates.append(steps / seconds)
    return statistics.median(rates)


def in_fresh_processes(measure: Callable[[], Sequence[float]], count: int) -> np.ndarray:
    """A row for each figure that `measure` returns, and a column for each process, run in turn."""
    figures = []
    for _ in range(count):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            figures.append(pool.submit(measure).result())
    return np.transpose(figures)


def best_rate(rate_at: Callable[[int], float], sizes: Iterable[int]) -> tuple[float, str]:
    best, size = max((rate_at(size), size) for size in sizes)
    return best, f"{per_second(best)} (batch {size})"


def per_second(steps: float) -> str:
    return f"{steps / 1e6:.3g} M/s" if steps >= 1e6 else f"{steps / 1e3:.3g} k/s"


def single_rate(env: Any) -> float:
    actions = np.random.default_rng(0).integers(env.action_space.n, size=5000).tolist()
    env.reset(seed=0)

    def run() -> int:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    return rate(run)


def batch_rate(envs: Any, choices: int) -> float:
    """For a vector env of either kind, with random actions."""
    actions = np.random.default_rng(0).integers(choices, size=(101, envs.num_envs))
    envs.reset()

    def run() -> int:
        for row in actions:
            _ = envs.step(row)
        return actions.size

    return rate(run)


def crowd_rate(env_id: str, boards: int, **options: Any) -> float:
    """Observations a second, with every seat steered by one of three random moves."""
    return batch_rate(snake_env.crowd_env(env_id, boards, **options), 3)


def vmas_rate(scenario: str, size: int, **options: Any) -> float:
    """In observations: it makes one for each agent on each step."""
    import vmas

    env = vmas.make_env(scenario, num_envs=size, device="cpu", seed=0, **options)
    env.reset()
    actions = env.get_random_actions()

    def run() -> int:
        env.step(actions)
        return len(actions) * size

    return rate(run)
