"""The grid game's Gymnasium entry points."""

from gymnasium.vector import VectorEnv

from snake_env.adapters.env import GameEnv
from snake_env.adapters.vector import GameVectorEnv
from snake_env.grid.game import Grid


class GridEnv(GameEnv):
    """The classic snake game. `GridConfig` lists the options.

    Observation: by default `ego`, 59 floats in the snake's own frame.
    Action: 0 forward, 1 left, 2 right.
    Reward: 1 for food, -1 for death.
    End: a wall, its own body, starvation, or a full board.
    State: `board`, `get_state()` and `set_state()` on `env.unwrapped`.

    >>> import gymnasium as gym
    >>> env = gym.make("snake_env:SnakeGrid-v0", level=">H*.")
    >>> observation, info = env.reset(seed=0)
    >>> env.step(0)[1:]
    (1.0, False, False, {'score': 1, 'is_success': False, 'ate': True})
    """

    game_type = Grid


class GridVectorEnv(GameVectorEnv, VectorEnv):
    """Many boards of `GridEnv`, stepped by one call."""

    game_type = Grid
