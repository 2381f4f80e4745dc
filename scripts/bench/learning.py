"""What the trainings reach, and how soon. These sections take about ten minutes."""

import json
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from bench.measure import Row
from snake_agents import evaluate, train
from snake_agents.base import runs

_SCORE, _PATIENCE = 30, 20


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


def stock_ppo() -> Iterator[Row]:
    from stable_baselines3 import PPO

    began = time.perf_counter()
    model = PPO("MlpPolicy", gym.make("SnakeGrid-v0"), seed=0).learn(100_000)
    took = f"{time.perf_counter() - began:.0f} s"
    yield Row("Stock PPO, 100 k steps, score", took, "", evaluate(model, "grid").mean_score, 15)


def train_on_jumanji(limit: float) -> tuple[float, float]:
    """Stock PPO, until it has the score or the time is up: its seconds and its mean score."""
    import jumanji
    from jumanji.wrappers import JumanjiToGymWrapper
    from stable_baselines3 import PPO

    env = JumanjiToGymWrapper(jumanji.make("Snake-v1"))
    plain: Any = gym.wrappers.TransformObservation(
        env,
        lambda seen: np.ravel(seen["grid"]),
        gym.spaces.flatten_space(env.observation_space["grid"]),
    )
    model, score = PPO("MlpPolicy", plain, seed=0), 0.0
    plain.reset(), plain.step(0)  # compiled before the clock starts
    began = time.perf_counter()
    while time.perf_counter() - began < limit and score < _SCORE:
        model.learn(model.n_steps, reset_num_timesteps=False)
        score = float(np.mean([episode["r"] for episode in model.ep_info_buffer or ()]))
    return time.perf_counter() - began, score


def time_to_a_score() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        record = runs.read_record(train("grid", obs="ego", out=Path(folder), progress=False))
    ours = next(point["seconds"] for point in record["curve"] if point["score"] >= _SCORE)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        peer, score = pool.apply(train_on_jumanji, (_PATIENCE * ours,))
    beside = f"PPO on Jumanji had {score:.1f} after {peer:.0f} s"
    yield Row(
        f"Time to a score of {_SCORE} from `ego`", f"{ours:.1f} s", beside, peer / ours, _PATIENCE
    )
