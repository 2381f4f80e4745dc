"""Snake games for reinforcement learning. Importing this package registers them with Gymnasium."""

import importlib
from types import ModuleType

from snake_env.core.registry import register

register("SnakeGrid-v0", "grid", "snake_env.grid.env:Grid")
register("SnakeGridWalls-v0", "walls", "snake_env.grid.env:Grid", walls=12, food=3)


def __getattr__(name: str) -> ModuleType:
    # snake_env.sb3 brings torch, so it loads on first use.
    if name == "sb3":
        return importlib.import_module("snake_env.sb3")
    raise AttributeError(f"module 'snake_env' has no attribute {name!r}")
