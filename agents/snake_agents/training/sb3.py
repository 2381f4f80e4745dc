"""Trains a Stable-Baselines3 model by a recipe."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.utils import ConstantSchedule

from snake_agents.base import runs
from snake_agents.base.files import replacing
from snake_agents.base.recipes import DqnRecipe, PpoRecipe
from snake_agents.training.fast_ppo import FastMaskablePPO, FastPPO
from snake_agents.training.learner import RunConfig
from snake_agents.training.monitor import TrainingMonitor
from snake_agents.training.self_play import Pool
from snake_env.sb3 import GameVecEnv, HeadCnn, make_vec_env

# SB3 sets these up again on loading, and warns if it finds its own choice of buffer there.
_NOT_SAVED = ("_last_obs", "_last_original_obs", "replay_buffer_class", "replay_buffer_kwargs")


class Sb3Learner(BaseCallback):
    def __init__(self, config: RunConfig) -> None:
        super().__init__()
        self._recipe = config.recipe
        self._pool = Pool(config) if config.self_play else None
        options: dict[str, Any] = config.options | ({"opponents": self._pool} if self._pool else {})
        env = make_vec_env(config.env_id, config.recipe.envs, threads=1, **options)
        self._sees_images = is_image_space(env.observation_space)
        saved = runs.load_model(config.resumed / runs.MODEL) if config.resumed else None
        settings = _settings(config, env) | (
            {"policy_kwargs": saved.policy_kwargs} if saved else {}
        )
        self.model: Any = _algorithm(config.algo, env)(**settings)
        if saved:
            self.model.set_parameters(saved.get_parameters())
            self.model.num_timesteps = saved.num_timesteps
            if hasattr(self.model, "learning_starts"):  # the replay buffer is not saved
                self.model.learning_starts += saved.num_timesteps

    def learn(self, monitor: TrainingMonitor, between_updates: Callable[[], bool]) -> None:
        self._monitor, self._between_updates, self._goes_on = monitor, between_updates, True
        with _torch_tuned_for(self._sees_images):
            self.model.learn(2**62, self, log_interval=None, reset_num_timesteps=False)

    def _on_training_start(self) -> None:
        self._monitor.start()

    def _on_rollout_start(self) -> None:
        self._goes_on = self._between_updates()
        _anneal(self.model, self._recipe, self._monitor.progress)
        if self._pool:
            self._pool.consider(self.model.policy, self._monitor.progress)

    def _on_step(self) -> bool:
        infos = self.locals["infos"]
        scores = [infos[i]["score"] for i in self.locals["dones"].nonzero()[0]]
        return self._monitor.note(len(infos), scores) and self._goes_on

    def save(self, folder: Path) -> None:
        with replacing(folder / runs.MODEL) as draft:
            self.model.save(draft, exclude=_NOT_SAVED)
        if self._pool:
            self._pool.save(folder)


def _algorithm(algo: str, env: GameVecEnv) -> Any:
    discrete = {"ppo": FastPPO, "maskable-ppo": FastMaskablePPO, "dqn": DQN}
    kinds = discrete if env.batch.is_discrete else {"ppo": PPO, "sac": SAC}
    if algo not in kinds:
        needed = "actions=continuous" if env.batch.is_discrete else "discrete actions"
        raise ValueError(f"{algo} needs {needed}")
    return kinds[algo]


def _settings(config: RunConfig, env: GameVecEnv) -> dict[str, Any]:
    recipe, sees_images = config.recipe, is_image_space(env.observation_space)
    network: dict[str, Any] = {
        "net_arch": list(recipe.layers),
        "activation_fn": torch.nn.ReLU,
        "optimizer_kwargs": {"eps": 1e-5, "fused": True},
    }
    if sees_images and env.batch.game.name == "grid":
        network["features_extractor_class"] = HeadCnn
        network["features_extractor_kwargs"] = {"frame": env.batch.game.frame}  # type: ignore[attr-defined]
    settings = {
        "policy": "CnnPolicy" if sees_images else "MlpPolicy",
        "env": env,
        "learning_rate": recipe.learning_rate,
        "batch_size": recipe.batch_size,
        "policy_kwargs": network,
        "seed": config.seed,
        "device": "cpu",
    }
    if isinstance(recipe, PpoRecipe):
        return settings | {
            "n_steps": recipe.rollout_steps,
            "n_epochs": recipe.epochs,
            "gae_lambda": recipe.gae_lambda,
        }
    # The buffer holds each observation twice; large ones get a shorter buffer.
    fits_in_memory = 2**30 // (2 * env.batch.observation_bytes)
    settings |= {
        "gamma": recipe.gamma,
        "n_steps": recipe.return_steps,
        "buffer_size": min(recipe.buffer_size, fits_in_memory),
        "learning_starts": 8 * recipe.batch_size,
        "train_freq": 1,
    }
    if isinstance(recipe, DqnRecipe):
        return settings | {"target_update_interval": recipe.target_interval}
    return settings | {"ent_coef": "auto_0.02", "tau": 0.02}


def _anneal(model: Any, recipe: Any, progress: float) -> None:
    model.lr_schedule = ConstantSchedule(recipe.learning_rate * (1 - progress))
    if isinstance(model, PPO | MaskablePPO):
        model.ent_coef = recipe.entropy[0] * (1 - progress) + recipe.entropy[1] * progress
        first, last = (1 - gamma for gamma in recipe.gamma)
        model.gamma = model.rollout_buffer.gamma = 1 - first * (last / first) ** progress
    elif isinstance(model, DQN):
        model.exploration_schedule = ConstantSchedule(
            recipe.exploration * max(1 - 4 * progress, 0) ** 2
        )


@contextmanager
def _torch_tuned_for(sees_images: bool) -> Iterator[None]:
    """Small nets run faster without checks on action distributions, and dense ones without oneDNN.

    They gain little from torch's own threads, and lose much to them beside other programs.
    """
    distribution, threads = torch.distributions.Distribution, torch.get_num_threads()
    validates, onednn = distribution._validate_args, torch.backends.mkldnn.enabled
    distribution.set_default_validate_args(False)
    torch.set_num_threads(1)
    torch.backends.mkldnn.enabled = sees_images  # type: ignore[assignment]
    try:
        yield
    finally:
        distribution.set_default_validate_args(validates)
        torch.set_num_threads(threads)
        torch.backends.mkldnn.enabled = onednn
