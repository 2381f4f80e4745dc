"""The arena's Gymnasium entry points."""

from gymnasium.vector import VectorEnv

from snake_env.adapters.env import GameEnv
from snake_env.adapters.vector import GameVectorEnv
from snake_env.arena.game import Arena


class ArenaEnv(GameEnv):
    """Snakes that move at any angle. The learner is snake 0. `ArenaConfig` lists the options.

    Observation: by default `rays`, 50 floats in the snake's own frame.
    Action: 0 forward, 1 left, 2 right.
    Reward: 1 for a pellet, 1 for a snake that dies on its body, -1 for death.
    End: its death terminates; `max_steps` truncates.
    State: `board`, `get_state()` and `set_state()` on `env.unwrapped`.

    >>> import gymnasium as gym
    >>> env = gym.make("snake_env:SerpentArena-v0", food=0, max_steps=1)
    >>> observation, info = env.reset(seed=0)
    >>> env.step(0)[1:]
    (0.0, False, True, {'score': 0, 'is_success': False, 'ate': 0, 'kills': 0, 'cause': 'time'})
    """

    game_type = Arena


class ArenaVectorEnv(GameVectorEnv, VectorEnv):
    """Many boards of `ArenaEnv`, stepped by one call."""

    game_type = Arena
