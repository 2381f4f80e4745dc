"""Trains the agent `neural`. It needs no torch."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
from gymnasium import spaces
from gymnasium.vector import AutoresetMode

from snake_agents.base import registry, runs
from snake_agents.base.agent import batch_of
from snake_agents.training.learner import RunConfig
from snake_agents.training.monitor import TrainingMonitor


class OnlineLearner:
    def __init__(self, config: RunConfig) -> None:
        self._recipe = recipe = config.recipe
        mode = AutoresetMode.NEXT_STEP  # so that the net can learn from a game's last move
        self._envs: Any = gym.make_vec(
            config.env_id, recipe.envs, autoreset_mode=mode, **config.options
        )
        game = batch_of(self._envs).game
        kind: Any = registry.profile_of(game).agents["neural"]
        layers = [spaces.flatdim(game.observation_space), *recipe.layers, len(game.action_names)]
        self._agent = kind(
            self._envs, layers, recipe.learning_rate, recipe.memory, seed=config.seed
        )
        if config.resumed:
            self._agent = kind.load(config.resumed / runs.NET, self._envs)
        self._seed = config.seed

    def learn(self, monitor: TrainingMonitor, between_updates: Callable[[], bool]) -> None:
        agent, envs, recipe = self._agent, self._envs, self._recipe
        observations, _ = envs.reset(seed=self._seed)
        _ = agent.kernel
        monitor.start()
        while True:
            agent.rate = recipe.learning_rate * max(1 - monitor.progress, 0.02)
            agent.explore = recipe.exploration * (1 - monitor.progress)
            observations, rewards, terminated, truncated, info = envs.step(
                agent.predict(observations)[0]
            )
            dones = terminated | truncated
            agent.learn_from(rewards, dones)
            if not (
                monitor.note(envs.num_envs, info["score"][dones].tolist()) and between_updates()
            ):
                return

    def save(self, folder: Path) -> None:
        self._agent.save(folder / runs.NET)
