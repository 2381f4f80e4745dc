"""The speed of `rgb_array` frames, beside Minigrid's with as many pixels."""

import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym

import snake_agents
from bench.measure import Row

_AGENTS = {
    "SnakeGrid-v0": "filler",
    "SnakeBattle-v0": "flood",
    "SerpentArena-v0": "hunter",
    "SnakeColony-v0": "greedy",
    "TankPursuit-v0": "fuzzy",
}
_FRAMES = 2000


def frame_rate(env: Any, act: Callable[[Any], Any]) -> float:
    """Over whole games, with only the drawing timed."""
    observation, seconds = env.reset(seed=0)[0], 0.0
    env.render()
    for _ in range(_FRAMES):
        observation, _, terminated, truncated, _ = env.step(act(observation))
        began = time.perf_counter()
        env.render()
        seconds += time.perf_counter() - began
        if terminated or truncated:
            observation, _ = env.reset()
    return _FRAMES / seconds


def _compare(env_id: str, name: str) -> Row:
    env: Any = gym.make(env_id, render_mode="rgb_array")
    agent = snake_agents.make(name, env)
    ours = frame_rate(env, lambda seen: agent.predict(seen)[0])
    height, width, _ = env.render().shape
    tile = round(math.sqrt(height * width) / 16)
    minigrid = gym.make("minigrid:MiniGrid-Empty-16x16-v0", render_mode="rgb_array", tile_size=tile)
    peer = frame_rate(minigrid, lambda seen: minigrid.action_space.sample())
    beside = f"Minigrid {peer:,.0f}/s at {16 * tile}x{16 * tile}"
    return Row(
        f"Frames of `{env_id}`", f"{ours:,.0f}/s at {width}x{height}", beside, ours / peer, 2
    )


def speeds() -> Iterator[Row]:
    return (_compare(*pair) for pair in _AGENTS.items())
