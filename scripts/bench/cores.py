"""What a second thread gives a batch, in every process and beside another program."""

import contextlib
import subprocess
import sys
import time
from collections.abc import Iterator

import gymnasium as gym
import numpy as np

from bench.measure import Row, in_fresh_processes, per_second

_PROCESSES, _BOARDS, _SECONDS = 20, 4096, 0.4
_BUSY = "import time\nprint(flush=True)\nwhile time.process_time() < 10: pass"


def _mean_rate(envs: gym.vector.VectorEnv) -> float:
    """Over the whole time, since a median of rounds would hide the slow spells."""
    actions = np.random.default_rng(0).integers(3, size=(20, _BOARDS))
    envs.reset(seed=0)
    steps, began = 0, time.perf_counter()
    while (seconds := time.perf_counter() - began) < _SECONDS:
        for row in actions:
            _ = envs.step(row)
        steps += actions.size
    return steps / seconds


@contextlib.contextmanager
def _busy_process() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", _BUSY], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout and process.stdout.readline()
            yield
        finally:
            process.kill()


def _measure() -> list[float]:
    """The rates on two threads and on one, the same beside a busy process, and the idle load."""
    envs = [gym.make_vec("SnakeGrid-v0", _BOARDS, size=(11, 14), threads=count) for count in (2, 1)]
    rates = list(map(_mean_rate, envs))
    with _busy_process():
        rates += map(_mean_rate, envs)
    envs[0].reset()
    began = time.process_time()
    time.sleep(0.1)
    return [*rates, (time.process_time() - began) / 0.1]


def threads() -> Iterator[Row]:
    two, one, busy_two, busy_one, idle = in_fresh_processes(_measure, _PROCESSES)
    slowest, median = float(two.min()), float(np.median(two))
    what = f"Two threads, slowest of {_PROCESSES} processes"
    yield Row(what, per_second(slowest), f"median {per_second(median)}", slowest / median, 0.85)
    for where, ours, peer in (("", two, one), (" beside a busy process", busy_two, busy_one)):
        gains = ours / peer
        for which, at in zip(
            ("median", "worst"), gains.argsort()[[_PROCESSES // 2, 0]], strict=True
        ):
            beside = f"one thread {per_second(peer[at])}"
            yield Row(f"Two threads{where}, {which}", per_second(ours[at]), beside, gains[at], 1)
    yield Row("An idle batch, worst, in cores", f"{idle.max():.2%}", "", idle.max(), 0.01, False)
