"""Random games under random options. Run it with Numba's bounds checks on."""

import gymnasium as gym
import numpy as np

import snake_agents
from snake_agents.registry import AGENTS
from snake_env.core.registry import find_id
from tests.helpers import GRID, OBSERVATIONS


def grid_options(rng):
    size = rng.choice([2, 3, 4, 6, 7, 12, 62, 65], 2).tolist()
    if min(size) > 12:
        size[rng.integers(2)] = 5
    return {
        "obs": rng.choice(OBSERVATIONS).item(),
        "size": size,
        "walls": int(rng.integers(size[0] * size[1] // 8)) if min(size) > 3 else 0,
        "food": int(rng.choice([1, 3, 1000])),
        "start_length": int(rng.integers(1, max(4, size[0] * size[1] // 3))),
        "grow": bool(rng.random() < 0.8),
        "wrap": bool(rng.random() < 0.3),
        "actions": str(rng.choice(["relative", "absolute"])),
        "rewards": {"approach": 1},
    }


def arena_options(rng):
    return {
        "obs": rng.choice(["rays", "pixels"]).item(),
        "size": rng.integers(400, 600, 2).tolist(),
        "snakes": int(rng.integers(1, 6)),
        "food": int(rng.choice([0, 1, 200])),
        "start_length": int(rng.choice([2, 5])),
        "max_length": int(rng.choice([5, 50])),
        "speed": float(rng.choice([2, 9])),
        "turn_rate": float(rng.choice([12, 45])),
        "sensor_radius": float(rng.choice([18, 60, 900])),
        "respawn": bool(rng.random() < 0.7),
    }


def main():
    envs = gym.make_vec(GRID, 1, obs="tabular")
    envs.reset()
    envs.batch.world.boards.state["head"] = 10**6
    try:
        envs.step([0])
    except IndexError:
        print("planted overrun raised")
    rng = np.random.default_rng(0)
    for game, options in (("grid", grid_options), ("arena", arena_options)):
        for trial, name in enumerate(12 * list(AGENTS[game])):
            envs = gym.make_vec(find_id(game), 4, **options(rng))
            observations, _ = envs.reset(seed=trial)
            agent = snake_agents.make(name, envs)
            for _ in range(100):
                observations, rewards, *_ = envs.step(agent.predict(observations)[0])
                assert np.isfinite(rewards).all()
            assert observations in envs.observation_space
    print("no overrun")
