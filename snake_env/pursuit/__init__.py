"""TankPursuit: a tank chases mice."""

from snake_env.engine.registry import register

_GAME = "snake_env.pursuit.game:Pursuit"
_ENVS = ("snake_env.pursuit.env:PursuitEnv", "snake_env.pursuit.env:PursuitVectorEnv")

register("TankPursuit-v0", _GAME, "pursuit", envs=_ENVS)
