"""Snake games for reinforcement learning. Importing this package registers them with Gymnasium."""

import importlib
from typing import TYPE_CHECKING, Any

from snake_env.adapters.cell_pictures import register_cell_pictures
from snake_env.engine.registry import register, register_installed_games
from snake_env.support.notebook import in_notebook

if TYPE_CHECKING:
    from snake_env import sb3
    from snake_env.adapters.crowd import crowd_env
    from snake_env.adapters.parallel import parallel_env
    from snake_env.checker import check_game
    from snake_env.engine.user_code import observation, reward

__all__ = ["check_game", "crowd_env", "observation", "parallel_env", "register", "reward", "sb3"]

# These bring torch or Numba, so they load on first use.
_HOMES = {
    "check_game": "checker",
    "crowd_env": "adapters.crowd",
    "observation": "engine.user_code",
    "parallel_env": "adapters.parallel",
    "reward": "engine.user_code",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    if name == "sb3":
        return importlib.import_module("snake_env.sb3")
    if name not in _HOMES:
        raise AttributeError(f"module 'snake_env' has no attribute {name!r}")
    return getattr(importlib.import_module(f"snake_env.{_HOMES[name]}"), name)


register_installed_games()
if in_notebook():
    register_cell_pictures()
