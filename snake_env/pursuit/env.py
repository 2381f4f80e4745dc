"""The pursuit's Gymnasium entry points."""

from gymnasium.vector import VectorEnv

from snake_env.adapters.env import GameEnv
from snake_env.adapters.vector import GameVectorEnv
from snake_env.pursuit.game import Pursuit


class PursuitEnv(GameEnv):
    """A tank chases mice. The learner drives tank 0. `PursuitConfig` lists the options.

    Observation: the walls, the nearest mice and the nearest rival, as 34 floats in its own frame.
    Action: 0 forward, 1 left, 2 right.
    Reward: 1 for a catch.
    End: `max_steps` truncates.
    State: `board`, `get_state()` and `set_state()` on `env.unwrapped`.

    >>> import gymnasium as gym
    >>> env = gym.make("snake_env:TankPursuit-v0", max_steps=1)
    >>> observation, info = env.reset(seed=0)
    >>> env.step(0)[1:]
    (0.0, False, True, {'score': 0, 'is_success': False, 'caught': 0, 'cause': 'time'})
    """

    game_type = Pursuit


class PursuitVectorEnv(GameVectorEnv, VectorEnv):
    """Many fields of `PursuitEnv`, stepped by one call."""

    game_type = Pursuit
