"""All that a game of your own is built from. docs/own-game.md explains each name."""

from snake_env.compiler.jit import compiled, inlined
from snake_env.engine.game import Config, Game, Logic
from snake_env.engine.multiplayer import MultiplayerGame, MultiplayerLogic, Player, Result
from snake_env.engine.rng import below, uniform
from snake_env.engine.scene import FOOD, PLAYERS, WALL, Scene, centres_of, scores_line
from snake_env.support import checks
from snake_env.support.checks import option
from snake_env.views.lazy import lazy_array, lazy_plane, lazy_tuple
from snake_env.views.view import MultiplayerView, View

__all__ = [
    "FOOD",
    "PLAYERS",
    "WALL",
    "Config",
    "Game",
    "Logic",
    "MultiplayerGame",
    "MultiplayerLogic",
    "MultiplayerView",
    "Player",
    "Result",
    "Scene",
    "View",
    "below",
    "centres_of",
    "checks",
    "compiled",
    "inlined",
    "lazy_array",
    "lazy_plane",
    "lazy_tuple",
    "option",
    "scores_line",
    "uniform",
]
