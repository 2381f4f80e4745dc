"""The games by Gymnasium ID and by short name. It loads without Numba."""

import pkgutil
import warnings
from collections.abc import Mapping
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium as gym

from snake_env.support.checks import BadValue

if TYPE_CHECKING:
    from snake_env.engine.game import Game


class Registration(NamedTuple):
    env_id: str
    name: str
    game: "str | type[Game]"
    presets: Mapping[str, object]


GAMES: dict[str, Registration] = {}


def register(
    env_id: str,
    game: "str | type[Game]",
    name: str | None = None,
    *,
    envs: tuple[str, str] | None = None,
    **presets: object,
) -> None:
    """Make a game known to Gymnasium, to every adapter and to the command.

    Args:
        env_id: The Gymnasium ID, such as "GemMiner-v0".
        game: A `Game` class, or "module:Class", which is imported only when it is used.
        name: A short name for the ID, as the command takes it.
        envs: Entry points of the game's own, for one env and for a vector env.
        **presets: Values that replace the defaults of the game's options.
    """
    name = name or env_id
    for other in GAMES.values():
        if other.name == name and other.env_id != env_id:
            raise BadValue(f"the name {name!r} already stands for {other.env_id}")
    general = ("snake_env.adapters.env:GameEnv", "snake_env.adapters.vector:GameVectorEnv")
    single, vector = envs or general
    options = presets if envs else {"game": game, **presets}
    gym.register(env_id, single, vector_entry_point=vector, kwargs=options)
    GAMES[env_id] = Registration(env_id, name, game, presets)


def register_installed_games() -> None:
    """Each entry point names a module that calls `register`."""
    for entry in entry_points(group="snake_env.games"):
        try:
            entry.load()
        except Exception as error:  # one broken package must not take the other games with it
            warnings.warn(f"the game {entry.name} did not load: {error!r}", stacklevel=2)


def find_game(name: str) -> Registration:
    """The game with this ID or short name. Gymnasium's prefix "module:" is allowed."""
    wanted = str(name).rpartition(":")[2]
    for game in GAMES.values():
        if wanted in (game.env_id, game.name):
            return game
    known = ", ".join(f"{game.name} ({game.env_id})" for game in GAMES.values())
    raise BadValue(f"unknown game {name!r}; the games are {known}")


def find_id(name: str) -> str:
    return find_game(name).env_id


def load_game(game: "str | type[Game]") -> "type[Game]":
    return pkgutil.resolve_name(game) if isinstance(game, str) else game


def game_type(name: str) -> "type[Game]":
    return load_game(find_game(name).game)


def make_game(name: str, /, **options: Any) -> "Game":
    """The game as `gym.make(name, **options)` would set it up."""
    return game_type(name)(**{**find_game(name).presets, **options})
