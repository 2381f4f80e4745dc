"""What the default trainings reach. This section takes about five minutes."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

import gymnasium as gym

from bench.measure import Row
from snake_agents import evaluate


def default_trainings() -> Iterator[Row]:
    for algo, target, limit in (("ppo", 130, 60), ("dqn", 100, 180)):
        with tempfile.TemporaryDirectory() as folder:
            command = ["train", "grid", "--algo", algo, "--out", folder, "--json"]
            began = time.perf_counter()
            output = subprocess.run(
                [sys.executable, "-m", "snake_agents", *command], capture_output=True, check=True
            )
            seconds = time.perf_counter() - began
        row = next(row for row in json.loads(output.stdout)["agents"] if row["agent"] == folder)
        won = f"{row['win_rate']:.0%} won"
        yield Row(f"`snake train grid --algo {algo}`, score", won, "", row["mean_score"], target)
        yield Row("The whole command, s", f"{seconds:.0f} s", "", seconds, limit, False)

    from stable_baselines3 import PPO

    began = time.perf_counter()
    model = PPO("MlpPolicy", gym.make("SnakeGrid-v0"), seed=0).learn(100_000)
    took = f"{time.perf_counter() - began:.0f} s"
    yield Row("Stock PPO, 100 k steps, score", took, "", evaluate(model, "grid").mean_score, 15)
