"""SnakeColony: colonies of splitting snakes on one grid."""

from snake_env.engine.registry import register

_GAME = "snake_env.colony.game:Colony"
_ENVS = ("snake_env.colony.env:ColonyEnv", "snake_env.colony.env:ColonyVectorEnv")

register("SnakeColony-v0", _GAME, "colony", envs=_ENVS)
