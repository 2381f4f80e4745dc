"""How fast the learners are, and what the default trainings reach."""

import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import Any

import gymnasium as gym

from bench.measure import Row, per_second
from snake_agents import evaluate

# Or each model of SB3's own leaves an empty folder behind.
os.environ.setdefault("SB3_LOGDIR", tempfile.gettempdir())
_ROUNDS = 5
#: The envs, the steps of a round, and the settings that every library gets.
_SETTINGS: dict[str, tuple[int, int, dict[str, Any]]] = {
    "PPO": (512, 16 * 8192, {"n_steps": 16, "batch_size": 1024, "n_epochs": 1}),
    "DQN": (
        256,
        50_000,
        {"n_steps": 5, "batch_size": 512, "train_freq": 1, "buffer_size": 100_000}
        | {"exploration_initial_eps": 0.05},
    ),
}


def steps_a_second(library: str, algo: str, activation: str) -> float:
    """The median steps a second on `lookahead`, after two rounds that are not timed."""
    if library == "SBX":
        import jax
        import sbx

        kind, function = getattr(sbx, algo), getattr(jax.nn, activation.lower())
    else:
        import stable_baselines3
        import torch

        import snake_agents

        kind = getattr(stable_baselines3, algo)
        kind = kind if library == "SB3" else getattr(snake_agents, f"Fast{algo}")
        function = getattr(torch.nn, activation)
    from snake_env.sb3 import make_vec_env

    envs, steps, settings = _SETTINGS[algo]
    net = {"net_arch": [64, 64], "activation_fn": function}
    env = make_vec_env("SnakeGrid-v0", envs, obs="lookahead")
    model, rates = kind("MlpPolicy", env, policy_kwargs=net, seed=0, **settings), []
    for _ in range(2 + _ROUNDS):
        began, before = time.perf_counter(), model.num_timesteps
        model.learn(steps, log_interval=None, reset_num_timesteps=False)
        rates.append((model.num_timesteps - before) / (time.perf_counter() - began))
    return statistics.median(rates[2:])


def learners() -> Iterator[Row]:
    """Each has a process to itself, since the libraries' idle threads get in each other's way."""
    for algo, activation, targets in (
        ("PPO", "ReLU", {"SBX": 3, "SB3": 4}),
        ("PPO", "Tanh", {"SBX": 3, "SB3": 4}),
        ("DQN", "ReLU", {"SB3": 3}),
    ):
        tasks = [(library, algo, activation) for library in ("ours", *targets)]
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            ours, *peers = pool.starmap(steps_a_second, tasks, chunksize=1)
        for (library, target), peer in zip(targets.items(), peers, strict=True):
            what, beside = f"`Fast{algo}`, 64-64 {activation}", f"{library}: {per_second(peer)}"
            yield Row(what, per_second(ours), beside, ours / peer, target)


def default_trainings() -> Iterator[Row]:
    for algo, target, limit in (("ppo", 140, 60), ("dqn", 135, 60)):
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
