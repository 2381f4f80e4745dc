"""Trains the agent `neural` by its own rule. It needs no torch."""

from collections.abc import Callable
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv

from snake_agents.core.agent import batch_of
from snake_agents.general.neural import Neural
from snake_agents.policies.net import Net
from snake_agents.profiles import registry
from snake_agents.profiles.recipes import NeuralRecipe
from snake_agents.storage import runs
from snake_agents.training.learner import RunConfig
from snake_agents.training.monitor import TrainingMonitor
from snake_env.support import checks


class OnlineLearner:
    def __init__(self, config: RunConfig) -> None:
        assert isinstance(config.recipe, NeuralRecipe)
        if config.device != "cpu":
            raise checks.BadValue(f"neural has no use for the device {config.device}")
        if config.callback is not None:
            raise checks.BadValue("a callback needs an algo of Stable-Baselines3, and not neural")
        self._recipe = recipe = config.recipe
        mode = AutoresetMode.NEXT_STEP  # so that the net can learn from a game's last move
        self._envs = gym.make_vec(config.env_id, recipe.envs, autoreset_mode=mode, **config.options)
        game = batch_of(self._envs).game
        kind = registry.profile_of(game).agents["neural"]
        assert issubclass(kind, Neural)
        layers = [spaces.flatdim(game.observation_space), *recipe.layers, len(game.action_names)]
        self._agent = kind(
            self._envs, layers, recipe.learning_rate, recipe.memory, seed=config.seed, trained=False
        )
        if config.resumed:
            self._agent = kind.load(config.resumed / runs.NET, self._envs)
        if start := config.start:
            assert isinstance(start.weights, Net)
            if (sizes := start.weights.sizes.tolist()) != layers:
                raise start.misfit(f"they have the layers {sizes}, and would need {layers}")
            self._agent.net.weights[:] = start.weights.weights
        self._seed = config.seed

    def learn(self, monitor: TrainingMonitor, between_updates: Callable[[], bool]) -> None:
        agent, envs, recipe = self._agent, self._envs, self._recipe
        observations, _ = envs.reset(seed=self._seed)
        _ = agent.kernel
        monitor.start()
        while between_updates():
            agent.rate = recipe.learning_rate * max(1 - monitor.progress, 0.02)
            agent.explore = recipe.exploration * (1 - monitor.progress)
            observations, rewards, terminated, truncated, info = envs.step(
                agent.predict(observations)[0]
            )
            agent.learn_from(rewards, dones := terminated | truncated)
            if not monitor.note(envs.num_envs, info["score"][dones].tolist()):
                return

    def player(self, envs: VectorEnv) -> Neural:
        twin = self._agent.remade_for(envs)
        twin.explore = 0.0
        return twin

    def metrics(self) -> dict[str, float]:
        agent = self._agent
        return {"train/learning_rate": agent.rate, "rollout/exploration_rate": agent.explore}

    def is_finite(self) -> bool:
        return bool(np.isfinite(self._agent.net.weights).all())

    def save_policy(self, folder: Path) -> None:
        self._agent.save(folder / runs.NET)

    save = save_policy
