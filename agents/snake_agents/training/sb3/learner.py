"""Trains a Stable-Baselines3 model by a recipe."""

import copy
import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.vec_env import VecEnv, VecFrameStack, VecNormalize, VecTransposeImage

from snake_agents.policies.frozen_net import rows_kernel
from snake_agents.policies.trained import PolicyAgent
from snake_agents.profiles.recipes import Sb3Recipe
from snake_agents.storage import runs
from snake_agents.storage.sb3.actor import convolves, without_overheads
from snake_agents.storage.sb3.tensors import reading_optional, write_tensors
from snake_agents.storage.sb3.vec_wrappers import LAST_RAW, LAST_SEEN, STATISTICS, wrappers_of
from snake_agents.storage.sb3.zips import load_model, save_model
from snake_agents.support.files import replacing
from snake_agents.training.fast.base import FastAlgorithm, on_threads
from snake_agents.training.fast.portable import for_fine_tuning
from snake_agents.training.fast.soap import Soap
from snake_agents.training.fast.whole_rollouts import RolloutCallback
from snake_agents.training.learner import SOAP, RunConfig
from snake_agents.training.monitor import TrainingMonitor
from snake_agents.training.sb3.callbacks import KeepingLogger, joined, listed
from snake_agents.training.sb3.curriculum import Curriculum
from snake_agents.training.sb3.frozen import Freezer
from snake_agents.training.sb3.models import anneal, make_model, trains_only_value
from snake_agents.training.sb3.self_play import Pool, SelfPlayEnv
from snake_agents.training.sb3.weights import Sb3Weights, load_start
from snake_env.sb3 import make_vec_env
from snake_env.support import checks

# SB3 sets these up again on loading, and warns if it finds its own choice of buffer there.
_NOT_SAVED = (LAST_SEEN, LAST_RAW, "replay_buffer_class", "replay_buffer_kwargs")
_LOSS = re.compile("train/.*loss")


class Sb3Learner(RolloutCallback):
    def __init__(self, config: RunConfig) -> None:
        super().__init__()
        assert isinstance(config.recipe, Sb3Recipe)
        self._recipe = recipe = config.recipe
        self._threads, self._users_callbacks = config.threads, listed(config.callback)
        device = _checked_device(config.device)
        # With cores to spare, the games decide whether threads pay.
        threads = 1 if 1 in (config.threads, torch.get_num_threads()) else None
        games = (
            SelfPlayEnv(config)
            if config.self_play
            else make_vec_env(config.env_id, recipe.envs, threads=threads, **config.options)
        )
        sides = recipe.curriculum
        self._curriculum = Curriculum(config, sides, games) if sides else None
        saved = load_model(config.resumed / runs.MODEL) if config.resumed else None
        net = saved.policy_kwargs if saved else None
        if config.start and isinstance(config.start.weights, Sb3Weights):
            net = config.start.weights.policy_kwargs
        self.model = model = make_model(
            config.algo, recipe, _wrapped(games, recipe), config.seed, device, net
        )
        self._logger = KeepingLogger()
        model.set_logger(self._logger)
        if config.start:
            load_start(model, config.start)
        self._freezer, self._wrappers = Freezer(model.policy), wrappers_of(self.training_env)
        if saved:
            saved.restore(model)
            if isinstance(model, OffPolicyAlgorithm):  # the replay buffer is not saved
                model.learning_starts += saved.num_timesteps
        self._pool = None
        if isinstance(games, SelfPlayEnv):
            self._pool = pool = Pool(model.policy, config)
            games.has_all_infos = bool(self._users_callbacks)
            games.seat(lambda env: PolicyAgent(env, pool, self._wrappers))
        if config.resumed and (path := config.resumed / SOAP).exists() and (soap := self._soap):
            with reading_optional(path, "the state of this run's optimizer") as state:
                soap.restore([array.numpy() for array in state])
        # What takes a second on first use is done before the clock starts.
        rows_kernel()
        if isinstance(model, FastAlgorithm):
            model.compile_kernels()
        if not self._is_compiled:
            torch.optim.Adam([torch.zeros(1)])  # it imports torch's compiler

    @property
    def _is_compiled(self) -> bool:
        return isinstance(self.model, FastAlgorithm) and self.model.is_dense

    @property
    def _soap(self) -> Soap | None:
        return self.model.soap if isinstance(self.model, FastAlgorithm) else None

    def learn(self, monitor: TrainingMonitor, between_updates: Callable[[], bool]) -> None:
        self._monitor, self._between_updates, self._goes_on = monitor, between_updates, True
        # Small nets gain little from torch's threads, and lose much to them beside other programs.
        # The fast algorithms put that many threads of their own on a dense net.
        threads = self._threads if self._is_compiled else 1
        callback = joined([self, *self._users_callbacks]) if self._users_callbacks else self
        steps = monitor.steps_left
        if self._curriculum:  # before the first reset
            self._curriculum.follow(monitor.progress)
        with on_threads(threads), without_overheads(convolves(self.model.policy)):
            self.model.learn(steps, callback, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]

    def _on_training_start(self) -> None:
        self._monitor.start()
        self._show_curve()

    def _show_curve(self) -> None:
        """Give callbacks, which all share `locals`, a copy of the held-out curve."""
        if len(self.locals.setdefault("curve", [])) != len(self._monitor.curve):
            self.locals["curve"] = copy.deepcopy(self._monitor.curve)

    def _on_rollout_start(self) -> None:
        self._goes_on = self._between_updates()
        self._show_curve()
        anneal(self.model, self._recipe, self._monitor.progress)
        self._trains_only_value = trains_only_value(self._recipe, self._monitor.progress)
        if scaler := self.model.get_vec_normalize_env():
            scaler.gamma = self.model.gamma  # type: ignore[attr-defined]
        if self._curriculum:
            self._curriculum.follow(self._monitor.progress)
        if self._pool:
            self._pool.add_version_if_due(self._monitor.progress)

    def _on_step(self) -> bool:
        infos, dones = self.locals["infos"], self.locals["dones"]
        scores = [infos[row]["score"] for row in dones.nonzero()[0].tolist()]
        return self.on_steps(len(dones), scores)

    def can_skip(self, steps: int) -> bool:
        return self._goes_on and steps <= self._monitor.steps_left

    def on_steps(self, steps: int, scores: list[int]) -> bool:
        return self._monitor.note(steps, scores) and self._goes_on

    def _on_rollout_end(self) -> None:
        if self._trains_only_value:  # no move is then better than another
            self.model.rollout_buffer.advantages[:] = 0  # type: ignore[attr-defined]

    def player(self, envs: VectorEnv) -> PolicyAgent:
        actor = self._freezer.actor(self.model.policy.state_dict())
        return PolicyAgent(envs, actor, copy.deepcopy(self._wrappers))

    def metrics(self) -> dict[str, float]:
        return self._logger.numbers()

    def is_finite(self) -> bool:
        """Whether the weights, the losses and the optimizer's state are all finite."""
        numbers = [value for name, value in self.metrics().items() if _LOSS.fullmatch(name)]
        if scaler := self.model.get_vec_normalize_env():
            numbers.append(float(scaler.ret_rms.var))
        tensors = _tensors_in(self.model.get_parameters())
        return all(map(math.isfinite, numbers)) and all(
            np.isfinite(tensor.detach().cpu().numpy()).all() for tensor in tensors
        )

    def save_policy(self, folder: Path) -> None:
        save_model(for_fine_tuning(self.model), folder / runs.MODEL, exclude=_NOT_SAVED)
        if scaler := self.model.get_vec_normalize_env():  # for SB3's own `VecNormalize.load`
            with replacing(folder / STATISTICS) as draft:
                scaler.save(str(draft))

    def save(self, folder: Path) -> None:
        if self._pool:
            self._pool.save(folder)
        if soap := self._soap:
            write_tensors(folder / SOAP, [*map(torch.from_numpy, soap.state())])
        self.save_policy(folder)


def _wrapped(env: VecEnv, recipe: Sb3Recipe) -> VecEnv:
    """The env with the recipe's wrappers. VecNormalize is last, so a replay buffer gets stacks."""
    space = env.observation_space
    is_array = isinstance(space, spaces.Box)
    if is_image := is_image_space(space):
        # Settled before stacking: SB3 takes the shortest axis for the channels, which then grow.
        env = VecTransposeImage(env, skip=bool(np.argmin(space.shape or ()) == 0))
    if recipe.frames > 1:
        if not is_array:
            raise checks.BadValue(f"frames needs an observation that is an array, not {space}")
        env = VecFrameStack(env, recipe.frames, "first" if is_image else "last")
    if recipe.normalize:
        env = VecNormalize(env, norm_obs=is_array and not is_image)
    return env


def _checked_device(device: str) -> str:
    """Refuse a device that torch cannot use. SB3 would silently take the CPU."""
    try:
        torch.ones(1, device=device).item()
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        cause = str(error).splitlines()[0][:200]
        raise checks.BadValue(f"torch cannot use the device {device!r}: {cause}") from None
    return device


def _tensors_in(state: object) -> Iterator[torch.Tensor]:
    if isinstance(state, torch.Tensor):
        yield state
    elif isinstance(state, dict):
        for part in state.values():
            yield from _tensors_in(part)
