"""The colony game's Gymnasium entry points."""

from gymnasium.vector import VectorEnv

from snake_env.adapters.env import GameEnv
from snake_env.adapters.vector import GameVectorEnv
from snake_env.colony.game import Colony


class ColonyEnv(GameEnv):
    """Colonies of splitting snakes. The learner is one snake. `ColonyConfig` lists the options.

    Observation: the 9x9 cells around the head, as 81 floats.
    Action: 0 left, 1 right, 2 up, 3 down, 4 split.
    Reward: 1 for food, -1 for a cell lost to hunger.
    End: losing the last cell terminates; `max_steps` truncates.
    State: `board`, `get_state()` and `set_state()` on `env.unwrapped`.

    >>> import gymnasium as gym
    >>> env = gym.make("snake_env:SnakeColony-v0")
    >>> observation, info = env.reset(seed=0)
    >>> [env.step(4)[1] for _ in range(10)][-2:]
    [0.0, -1.0]
    """

    game_type = Colony


class ColonyVectorEnv(GameVectorEnv, VectorEnv):
    """Many boards of `ColonyEnv`, stepped by one call."""

    game_type = Colony
