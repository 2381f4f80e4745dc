"""Prints the table of docs/recipes.md: what some trainings reach on games that they never saw.

python scripts/recipe_scores.py [vectors] [images]
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from snake_agents import evaluate

GAMES = 1000
#: By the kind of observation, the words that follow `snake train`.
TRAININGS = {
    "vectors": ["grid", "grid --steps 1000000", "grid --set rewards.stray=-0.1", "grid --algo dqn"],
    "images": [
        "grid --set obs=grid --minutes 5",
        "grid --set obs=pixels --minutes 2",
        "battle --set obs=planes --set snakes=2 --minutes 2",
    ],
}


def row_of(training: str) -> str:
    words = training.split()
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "snake_agents", "train", *words, "--out", folder]
        began = time.perf_counter()
        subprocess.run(command, capture_output=True, check=True)
        seconds = time.perf_counter() - began
        steps = json.loads(Path(folder, "run.json").read_text("utf-8"))["steps"]
        report = evaluate(folder, words[0], GAMES)
    cells = f"{steps / 1e6:.3g} | {seconds:.0f} | {report.mean_score:.2f} | {report.win_rate:.0%}"
    return f"| `{training}` | {cells} |"


if __name__ == "__main__":
    print("| `snake train` | Million steps | Seconds | Mean score | Won |\n|---|---|---|---|---|")
    for kind in sys.argv[1:] or TRAININGS:
        for training in TRAININGS[kind]:
            print(row_of(training), flush=True)
