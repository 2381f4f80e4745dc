"""Moves a run's envs through the stages of its recipe's `curriculum`."""

from collections.abc import Sequence

from stable_baselines3.common.vec_env import VecEnv

from snake_agents.profiles.registry import profile_of
from snake_agents.training.learner import RunConfig
from snake_env.engine.registry import make_game

#: The share of the run before the last stage. The other stages divide it equally.
_BEFORE_LAST = 0.3


class Curriculum:
    def __init__(self, config: RunConfig, sides: Sequence[int], envs: VecEnv) -> None:
        """Refuses, before training begins, a stage that the envs could not take."""
        game = make_game(config.env_id, **config.options)
        self._stages = profile_of(config.env_id).recipes.stages(game, sides)
        for options in self._stages:
            game.changed(options)
        self._envs, self._stage = envs, -1

    def follow(self, progress: float) -> None:
        """Let new episodes be those of the stage for `progress`, which runs from 0 to 1."""
        stage = int(min(progress / _BEFORE_LAST, 1) * (len(self._stages) - 1))
        if stage != self._stage:
            self._stage = stage
            self._envs.env_method("set_options", **self._stages[stage])
