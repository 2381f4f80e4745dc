"""Snake games for reinforcement learning. Importing this package registers them with Gymnasium."""

import importlib
from typing import Any

from snake_env.engine.registry import register, register_installed_games

__all__ = ["register"]


def __getattr__(name: str) -> Any:
    # These bring torch and Numba, so they load on first use.
    if name == "parallel_env":
        return importlib.import_module("snake_env.adapters.parallel").parallel_env
    if name == "crowd_env":
        return importlib.import_module("snake_env.adapters.crowd").crowd_env
    if name == "sb3":
        return importlib.import_module("snake_env.sb3")
    raise AttributeError(f"module 'snake_env' has no attribute {name!r}")


register_installed_games()
