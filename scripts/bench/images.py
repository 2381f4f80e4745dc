"""How fast the default trainings on images are, and what they reach on held-out games."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.measure import Row, per_second
from snake_agents import duel, evaluate

_GAMES = 1000


@contextmanager
def trained(command: str) -> Iterator[tuple[str, str]]:
    """Run `snake train` with these words. Yields the run's folder, and its steps and speed."""
    with tempfile.TemporaryDirectory() as folder:
        words = ["-m", "snake_agents", "train", *command.split(), "--out", folder]
        subprocess.run([sys.executable, *words], capture_output=True, check=True)
        record = json.loads(Path(folder, "run.json").read_text())
        steps, seconds = record["steps"], record["seconds"]
        yield folder, f"{steps / 1e6:.3g} M steps at {per_second(steps / seconds)}"


def trainings() -> Iterator[Row]:
    with trained(command := "grid --set obs=grid --minutes 5") as (run, speed):
        won = evaluate(run, "grid", _GAMES).win_rate
    yield Row(f"`snake train {command}`, share won", speed, "", won, 0.95)
    with trained(command := "grid --set obs=pixels --minutes 2") as (run, speed):
        score = evaluate(run, "grid", _GAMES).mean_score
    yield Row(f"`snake train {command}`, score", speed, "", score, 100)
    with trained(command := "battle --set obs=planes --set snakes=2 --minutes 2") as (run, speed):
        share = duel(run, "greedy", "battle", _GAMES // 2).share
    yield Row(f"`snake train {command}`, share of duels with `greedy`", speed, "", share, 2 / 3)
