"""SnakeGrid, the classic game."""

from snake_env.engine.registry import register

_GAME = "snake_env.grid.game:Grid"
_ENVS = ("snake_env.grid.env:GridEnv", "snake_env.grid.env:GridVectorEnv")

register("SnakeGrid-v0", _GAME, "grid", envs=_ENVS)
register("SnakeGridWalls-v0", _GAME, "walls", envs=_ENVS, walls=12, food=3)
