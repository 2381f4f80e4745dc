"""The tuned settings of each algorithm."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import torch
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.utils import ConstantSchedule

from snake_env.sb3 import GameVecEnv, SmallCnn


def sees_images(env: GameVecEnv) -> bool:
    return is_image_space(env.observation_space)


@dataclass(frozen=True, kw_only=True)
class Recipe(ABC):
    #: The agent's side of the game: `obs`, `actions`, `rewards`.
    options: dict[str, Any] = field(default_factory=dict)
    steps: int
    envs: int
    layers: tuple[int, ...]
    batch_size: int
    #: Falls in a line to 0.
    learning_rate: float

    @abstractmethod
    def new_model(self, env: GameVecEnv, seed: int) -> Any: ...

    def anneal(self, model: Any, progress: float) -> None:
        """Set what changes as `progress`, in steps or in time, goes from 0 to 1."""
        model.lr_schedule = ConstantSchedule(self.learning_rate * (1 - progress))

    def shared_settings(self, env: GameVecEnv, seed: int) -> dict[str, Any]:
        network: dict[str, Any] = {
            "net_arch": list(self.layers),
            "activation_fn": torch.nn.ReLU,
            "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        }
        if env.batch.game.config.obs == "grid":
            network["features_extractor_class"] = SmallCnn
        return {
            "policy": "CnnPolicy" if sees_images(env) else "MlpPolicy",
            "env": env,
            "learning_rate": self.learning_rate,
            "batch_size": self.batch_size,
            "policy_kwargs": network,
            "seed": seed,
            "device": "cpu",
        }


@dataclass(frozen=True, kw_only=True)
class PpoRecipe(Recipe):
    rollout_steps: int
    epochs: int
    gae_lambda: float
    #: First and last. Ending below 0 makes the policy as deterministic as it is when evaluated.
    entropy: tuple[float, float]
    #: First and last. The horizon, 1 / (1 - gamma), grows by equal factors between them.
    gamma: tuple[float, float]

    def new_model(self, env: GameVecEnv, seed: int) -> PPO:
        return PPO(
            **self.shared_settings(env, seed),
            n_steps=self.rollout_steps,
            n_epochs=self.epochs,
            gae_lambda=self.gae_lambda,
        )

    def anneal(self, model: PPO, progress: float) -> None:
        super().anneal(model, progress)
        model.ent_coef = self.entropy[0] * (1 - progress) + self.entropy[1] * progress
        first, last = (1 - gamma for gamma in self.gamma)
        model.gamma = model.rollout_buffer.gamma = 1 - first * (last / first) ** progress


@dataclass(frozen=True, kw_only=True)
class ReplayRecipe(Recipe):
    gamma: float
    return_steps: int
    buffer_size: int

    def shared_settings(self, env: GameVecEnv, seed: int) -> dict[str, Any]:
        # The buffer holds each observation twice; large ones get a shorter buffer.
        fits_in_memory = 2**30 // (2 * env.batch.observation_bytes)
        return super().shared_settings(env, seed) | {
            "gamma": self.gamma,
            "n_steps": self.return_steps,
            "buffer_size": min(self.buffer_size, fits_in_memory),
            "learning_starts": 8 * self.batch_size,
            "train_freq": 1,
        }


@dataclass(frozen=True, kw_only=True)
class DqnRecipe(ReplayRecipe):
    target_interval: int
    #: The share of random moves at first. It reaches 0 a quarter of the way through.
    exploration: float

    def new_model(self, env: GameVecEnv, seed: int) -> DQN:
        if not env.batch.is_discrete:
            raise ValueError("dqn needs discrete actions")
        return DQN(**self.shared_settings(env, seed), target_update_interval=self.target_interval)

    def anneal(self, model: DQN, progress: float) -> None:
        super().anneal(model, progress)
        model.exploration_schedule = ConstantSchedule(
            self.exploration * max(1 - 4 * progress, 0) ** 2
        )


@dataclass(frozen=True, kw_only=True)
class SacRecipe(ReplayRecipe):
    def new_model(self, env: GameVecEnv, seed: int) -> SAC:
        if env.batch.is_discrete:
            raise ValueError("sac needs actions=continuous")
        return SAC(**self.shared_settings(env, seed), ent_coef="auto_0.02", tau=0.02)


RECIPES: dict[str, dict[str, Recipe]] = {
    "grid": {
        "ppo": PpoRecipe(
            options={"obs": "lookahead", "rewards": {"food": 0.1, "death": -1.5}},
            steps=4_200_000,
            envs=512,
            layers=(64, 64),
            batch_size=1024,
            learning_rate=3e-3,
            rollout_steps=16,
            epochs=1,
            gae_lambda=0.85,
            entropy=(0.02, -0.01),
            gamma=(0.995, 0.999),
        ),
        "dqn": DqnRecipe(
            options={"obs": "lookahead", "rewards": {"food": 0.1, "death": -2.0}},
            steps=4_000_000,
            envs=256,
            layers=(128, 64),
            batch_size=512,
            learning_rate=1e-3,
            gamma=0.98,
            return_steps=5,
            target_interval=30_000,
            buffer_size=500_000,
            exploration=0.2,
        ),
    },
    "arena": {
        "ppo": PpoRecipe(
            options={"rewards": {"food": 0.2, "kill": 0.2, "death": -2.0}},
            steps=10_000_000,
            envs=512,
            layers=(64, 64),
            batch_size=2048,
            learning_rate=3e-3,
            rollout_steps=32,
            epochs=1,
            gae_lambda=0.92,
            entropy=(0.01, 0.0),
            gamma=(0.985, 0.995),
        ),
        "dqn": DqnRecipe(
            options={"rewards": {"food": 0.2, "kill": 0.2, "death": -1.0}},
            steps=2_500_000,
            envs=256,
            layers=(128, 64),
            batch_size=512,
            learning_rate=1e-3,
            gamma=0.98,
            return_steps=8,
            target_interval=30_000,
            buffer_size=500_000,
            exploration=0.5,
        ),
        "sac": SacRecipe(
            options={"actions": "continuous", "rewards": {"food": 1.0, "kill": 1.0, "death": -5.0}},
            steps=1_200_000,
            envs=128,
            layers=(64, 64),
            batch_size=256,
            learning_rate=2e-3,
            gamma=0.98,
            return_steps=8,
            buffer_size=500_000,
        ),
    },
}
