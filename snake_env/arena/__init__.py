"""SerpentArena: snakes that move at any angle."""

from snake_env.engine.registry import register

_GAME = "snake_env.arena.game:Arena"
_ENVS = ("snake_env.arena.env:ArenaEnv", "snake_env.arena.env:ArenaVectorEnv")

register("SerpentArena-v0", _GAME, "arena", envs=_ENVS)
