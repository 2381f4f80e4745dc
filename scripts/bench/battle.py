"""The battle's speed in duels, beside hisss.

hisss needs Python 3.12 or later. If that is another Python than this one, name it in HISSS_PYTHON.
"""

import math
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import snake_agents
import snake_env
from bench.measure import Row, best_rate, per_second, rate

BATTLE = "SnakeBattle-v0"


def hisss_rate() -> float:
    script = Path(__file__).with_name("hisss_duels.py")
    return float(subprocess.check_output([os.environ.get("HISSS_PYTHON", sys.executable), script]))


def batch_rate(boards: int) -> float:
    """It replays `greedy`'s moves, whose snakes grow long."""
    envs = gym.make_vec(BATTLE, boards, snakes=2)
    observations, _ = envs.reset(seed=0)
    agent, moves = snake_agents.make("greedy", envs), []
    for _ in range(400):
        moves.append(agent.predict(observations)[0])
        observations = envs.step(moves[-1])[0]

    def run() -> int:
        envs.reset(seed=0)
        for actions in moves:
            envs.step(actions)
        return len(moves) * boards

    return rate(run)


def parallel_rate() -> float:
    """It replays random moves that do not die at once, which is how hisss plays."""
    env, rng, moves = snake_env.parallel_env(BATTLE, snakes=2), np.random.default_rng(0), []
    env.reset(seed=0)
    for _ in range(5000):
        masks = env.action_masks()
        moves.append({name: int(rng.choice(np.flatnonzero(mask))) for name, mask in masks.items()})
        env.step(moves[-1])
        if not env.agents:
            env.reset()

    def run() -> int:
        env.reset(seed=0)
        for actions in moves:
            env.step(actions)
            if not env.agents:
                env.reset()
        return len(moves)

    return rate(run)


def search_rate(size: int) -> float:
    """The positions that `minimax` plays and judges, over whole duels against `flood`."""
    env = gym.make(BATTLE, size=size, snakes=2, opponents="flood")
    agent: Any = snake_agents.make("minimax", env, nodes=20_000)

    def run() -> int:
        observation, nodes, has_ended = env.reset(seed=0)[0], 0, False
        while not has_ended:
            observation, _, *endings, _ = env.step(agent.predict(observation)[0])
            nodes += int(agent.planner_state.tools.state["nodes"][0])
            has_ended = any(endings)
        return nodes

    return rate(run)


def speeds() -> Iterator[Row]:
    peer = hisss_rate()
    beside = f"hisss without observations {per_second(peer)}"
    ours, text = best_rate(batch_rate, (2048, 4096, 8192))
    yield Row("Battle, native batch of duels", text, beside, ours / peer, 100)
    ours = parallel_rate()
    yield Row("Battle, one duel through PettingZoo", per_second(ours), beside, ours / peer, 2)
    # hisss has no search, so this row has no ratio.
    what, large = "Battle, positions that `minimax` searches", per_second(search_rate(19))
    yield Row(what, per_second(search_rate(11)), f"on 19x19, {large}", math.nan, 0)
