"""Measures the package beside its peers, in one run. Needs the `bench` extra.

python scripts/benchmark.py [SECTION...]
"""

import math
import platform
import sys
from importlib.metadata import version

from bench import (
    agents,
    arena,
    battle,
    bots,
    callbacks,
    colony,
    contests,
    cores,
    envs,
    frames,
    learning,
    planning,
    pursuit,
    startup,
    user_code,
)
from bench.measure import Row

from snake_env.support.threads import usable_cores

SECTIONS = {
    "batch": envs.native_batch,
    "threads": cores.threads,
    "levels": envs.generated_levels,
    "single": envs.single_env,
    "sb3": envs.sb3_vec_env,
    "scale": envs.board_size,
    "own": user_code.speeds,
    "arena": arena.speeds,
    "colony": colony.speeds,
    "server": colony.server_load,
    "pursuit": pursuit.speeds,
    "battle": battle.speeds,
    "bots": bots.served,
    "frames": frames.speeds,
    "startup": startup.first_step,
    "agents": agents.time_a_move,
    "planning": planning.speeds,
    "files": agents.rate_a_guarded_file,
    "seats": contests.seats,
    "growth": contests.growth,
    "learners": learning.learners,
    "callbacks": callbacks.costs,
}


def is_short(row: Row) -> bool:
    return row.ratio < row.target if row.at_least else row.ratio > row.target


def main() -> None:
    names = sys.argv[1:] or list(SECTIONS)
    if unknown := set(names) - set(SECTIONS):
        sys.exit(f"unknown section {', '.join(unknown)}; the sections are {', '.join(SECTIONS)}")
    packages = ", ".join(
        f"{package} {version(package)}" for package in ("numba", "gymnasium", "torch")
    )
    machine = f"{platform.machine()}, {usable_cores()} cores"
    print(f"{machine}, Python {platform.python_version()}, {packages}")
    print("\n| What | Ours | Beside | Result |\n|---|---|---|---|")
    rows = []
    for name in names:
        for row in SECTIONS[name]():
            result = "" if math.isnan(row.ratio) else f"{row.ratio:.3g}"
            print(f"| {row.what} | {row.ours} | {row.beside} | {result} |", flush=True)
            rows.append(row)
    for row in filter(is_short, rows):
        figures = f"{row.what}, {row.ours}, {row.beside}"
        print(f"Misses its aim of {row.target:g}: {figures}", file=sys.stderr)


if __name__ == "__main__":
    main()
