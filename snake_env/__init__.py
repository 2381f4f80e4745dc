"""Snake games for reinforcement learning. Importing this package registers them with Gymnasium."""

import importlib
from typing import Any

from snake_env.core.registry import register

register("SnakeGrid-v0", "grid", "snake_env.grid.env:Grid")
register("SnakeGridWalls-v0", "walls", "snake_env.grid.env:Grid", walls=12, food=3)
register("SerpentArena-v0", "arena", "snake_env.arena.env:Arena")
register("SnakeColony-v0", "colony", "snake_env.colony.env:Colony")
register("TankPursuit-v0", "pursuit", "snake_env.pursuit.env:Pursuit")


def __getattr__(name: str) -> Any:
    # These bring torch and Numba, so they load on first use.
    if name == "parallel_env":
        return importlib.import_module("snake_env.core.parallel").parallel_env
    if name == "crowd_env":
        return importlib.import_module("snake_env.core.crowd").crowd_env
    if name == "sb3":
        return importlib.import_module("snake_env.sb3")
    raise AttributeError(f"module 'snake_env' has no attribute {name!r}")
