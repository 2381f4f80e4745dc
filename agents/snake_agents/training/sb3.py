"""Trains a Stable-Baselines3 model by a recipe."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from snake_agents.base import runs
from snake_agents.base.models import load_model, save_model
from snake_agents.training.learner import RunConfig
from snake_agents.training.models import anneal, make_model, torch_tuned_for
from snake_agents.training.monitor import TrainingMonitor
from snake_agents.training.self_play import Pool
from snake_env.sb3 import make_vec_env

# SB3 sets these up again on loading, and warns if it finds its own choice of buffer there.
_NOT_SAVED = ("_last_obs", "_last_original_obs", "replay_buffer_class", "replay_buffer_kwargs")


class Sb3Learner(BaseCallback):
    def __init__(self, config: RunConfig) -> None:
        super().__init__()
        self._recipe = config.recipe
        self._pool = Pool(config) if config.self_play else None
        options: dict[str, Any] = config.options | ({"opponents": self._pool} if self._pool else {})
        env = make_vec_env(config.env_id, config.recipe.envs, threads=1, **options)
        saved = load_model(config.resumed / runs.MODEL) if config.resumed else None
        net = saved.policy_kwargs if saved else None
        self.model: Any = make_model(config.algo, config.recipe, env, config.seed, "cpu", net)
        if saved:
            saved.restore(self.model)
            if hasattr(self.model, "learning_starts"):  # the replay buffer is not saved
                self.model.learning_starts += saved.num_timesteps

    def learn(self, monitor: TrainingMonitor, between_updates: Callable[[], bool]) -> None:
        self._monitor, self._between_updates, self._goes_on = monitor, between_updates, True
        with torch_tuned_for(self.model):
            self.model.learn(2**62, self, log_interval=None, reset_num_timesteps=False)

    def _on_training_start(self) -> None:
        self._monitor.start()

    def _on_rollout_start(self) -> None:
        self._goes_on = self._between_updates()
        anneal(self.model, self._recipe, self._monitor.progress)
        if self._pool:
            self._pool.consider(self.model.policy, self._monitor.progress)

    def _on_step(self) -> bool:
        infos = self.locals["infos"]
        scores = [infos[i]["score"] for i in self.locals["dones"].nonzero()[0]]
        return self._monitor.note(len(infos), scores) and self._goes_on

    def save(self, folder: Path) -> None:
        save_model(self.model, folder / runs.MODEL, exclude=_NOT_SAVED)
        if self._pool:
            self._pool.save(folder)
