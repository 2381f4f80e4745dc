"""The battle's Gymnasium entry points."""

from gymnasium.vector import VectorEnv

from snake_env.adapters.env import GameEnv
from snake_env.adapters.vector import GameVectorEnv
from snake_env.battle.game import Battle


class BattleEnv(GameEnv):
    """Snakes that move at once, under Battlesnake's rules. `BattleConfig` lists the options.

    Observation: 28 numbers about each move and 28 about the snake, or planes round the head.
    Action: 0 forward, 1 left, 2 right; with `actions="absolute"`, 0 up, 1 right, 2 down, 3 left.
    Reward: 1 for being the last snake left, -1 for going out.
    End: either of those terminates; `max_steps` truncates.
    State: `board`, `get_state()` and `set_state()` on `env.unwrapped`.

    >>> import gymnasium as gym
    >>> env = gym.make("snake_env:SnakeBattle-v0", snakes=2)
    >>> observation, info = env.reset(seed=0)
    >>> env.step(0)[-1]["health"]
    99
    """

    game_type = Battle


class BattleVectorEnv(GameVectorEnv, VectorEnv):
    """Many boards of `BattleEnv`, stepped by one call."""

    game_type = Battle
