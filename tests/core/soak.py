"""Random games under random options. Run it with Numba's bounds checks on."""

import gymnasium as gym
import numpy as np

import snake_agents
from snake_agents.registry import AGENTS
from tests.helpers import GRID, OBSERVATIONS


def random_options(rng):
    size = rng.choice([2, 3, 4, 6, 7, 12, 62, 65], 2).tolist()
    if min(size) > 12:
        size[rng.integers(2)] = 5
    return {
        "size": size,
        "walls": int(rng.integers(size[0] * size[1] // 8)) if min(size) > 3 else 0,
        "food": int(rng.choice([1, 3, 1000])),
        "start_length": int(rng.integers(1, max(4, size[0] * size[1] // 3))),
        "grow": bool(rng.random() < 0.8),
        "wrap": bool(rng.random() < 0.3),
        "actions": str(rng.choice(["relative", "absolute"])),
        "rewards": {"approach": 1},
    }


def main():
    envs = gym.make_vec(GRID, 1, obs="tabular")
    envs.reset()
    envs.batch.world.boards.state["head"] = 10**6
    try:
        envs.step([0])
    except IndexError:
        print("planted overrun raised")
    rng, names = np.random.default_rng(0), list(AGENTS["grid"])
    for trial in range(12 * len(names)):
        envs = gym.make_vec(GRID, 4, obs=rng.choice(OBSERVATIONS).item(), **random_options(rng))
        observations, _ = envs.reset(seed=trial)
        agent = snake_agents.make(names[trial % len(names)], envs)
        for _ in range(100):
            observations, rewards, *_ = envs.step(agent.predict(observations)[0])
            assert np.isfinite(rewards).all()
        assert observations in envs.observation_space
    print("no overrun")
