"""The time from process start to the first step."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench.measure import Row

_OURS = """
import gymnasium
env = gymnasium.make("snake_env:SnakeGrid-v0")
env.reset()
env.step(0)
"""
_TRIVIAL = """
import gymnasium, numba

@numba.njit(cache=True)
def successor(x):
    return x + 1

successor(1)
"""


def first_step() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        scripts = Path(folder, "ours.py"), Path(folder, "trivial.py")
        scripts[0].write_text(_OURS)
        scripts[1].write_text(_TRIVIAL)

        def seconds(script: Path) -> float:
            began = time.perf_counter()
            environment = os.environ | {"NUMBA_CACHE_DIR": folder}
            subprocess.run([sys.executable, script], env=environment, check=True)
            return time.perf_counter() - began

        cold, _ = map(seconds, scripts)
        rounds = [list(map(seconds, scripts)) for _ in range(9)]
    ours, trivial = map(statistics.median, zip(*rounds, strict=True))
    beside = f"trivial Numba script {trivial:.2f} s"
    yield Row("Start to first step", f"{ours:.2f} s", beside, ours / trivial, 1.3, False)
    yield Row("The same on an empty cache, s", f"{cold:.1f} s", "", cold, 10, False)
