"""The time from process start to the first step, and that of the first commands."""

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
_COMMANDS = {"eval grid": 12, "train grid --steps 2000": 10}


def seconds_of(arguments: list, folder: str) -> float:
    """Python's whole run with these arguments, in `folder`, which is also its compile cache."""
    environment, began = os.environ | {"NUMBA_CACHE_DIR": folder}, time.perf_counter()
    command = [sys.executable, *arguments]
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - began


def first_step() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        scripts = Path(folder, "ours.py"), Path(folder, "trivial.py")
        scripts[0].write_text(_OURS)
        scripts[1].write_text(_TRIVIAL)
        (cold, _), *rounds = (
            [seconds_of([script], folder) for script in scripts] for _ in range(10)
        )
    ours, trivial = map(statistics.median, zip(*rounds, strict=True))
    beside = f"trivial Numba script {trivial:.2f} s"
    yield Row("Start to first step", f"{ours:.2f} s", beside, ours / trivial, 1.3, False)
    yield Row("The same on an empty cache, s", f"{cold:.1f} s", "", cold, 10, False)
    for line, target in _COMMANDS.items():
        with tempfile.TemporaryDirectory() as folder:
            arguments = ["-m", "snake_agents", *line.split()]
            cold, warm = (seconds_of(arguments, folder) for _ in range(2))
        what, beside = f"`snake {line}` on an empty cache, s", f"run again {warm:.1f} s"
        yield Row(what, f"{cold:.1f} s", beside, cold, target, False)
