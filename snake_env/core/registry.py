"""The games by Gymnasium ID and by short name."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import gymnasium as gym

if TYPE_CHECKING:
    from snake_env.core.game import Game

SHORT_NAMES: dict[str, str] = {}


def register(env_id: str, short_name: str, classes: str, **options: Any) -> None:
    """Register `classes` + "Env" and `classes` + "VectorEnv", without importing them."""
    SHORT_NAMES[env_id] = short_name
    gym.register(env_id, f"{classes}Env", vector_entry_point=f"{classes}VectorEnv", kwargs=options)


def find_id(name: str) -> str:
    """The ID of the game with this ID or short name."""
    for env_id, short_name in SHORT_NAMES.items():
        if name in (env_id, f"snake_env:{env_id}", short_name):
            return env_id
    known = ", ".join(f"{short_name} ({env_id})" for env_id, short_name in SHORT_NAMES.items())
    raise ValueError(f"unknown game {name!r}; the games are {known}")


def game_type(name: str) -> type[Game]:
    env_type: Any = gym.envs.registration.load_env_creator(str(gym.spec(find_id(name)).entry_point))
    return env_type.game_type


def make_game(name: str, /, **options: Any) -> Game:
    """The game as `gym.make(name, **options)` would set it up."""
    return game_type(name)(**{**gym.spec(find_id(name)).kwargs, **options})
