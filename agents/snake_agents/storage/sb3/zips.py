"""Stable-Baselines3 zips. They are opened from plain data and tensors, and not by unpickling."""

import io
import json
import math
import operator
import threading
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.utils import ConstantSchedule
from stable_baselines3.common.vec_env import VecNormalize

from snake_agents.policies import wrappers
from snake_agents.policies.wrappers import Normalize, Statistics, StoredStatistics, Wrappers
from snake_agents.storage.sb3 import entries, vec_wrappers
from snake_agents.storage.sb3.tensors import restore_optimizer, tensors_in
from snake_agents.support.files import Files, read_file, reading, replacing, unzip
from snake_env.support import checks

#: Our member of a zip, which SB3 passes over. So weights and statistics are replaced as one.
WRAPPERS = "wrappers.json"
_LONGEST_SIDE = 4096
_KIND = "a Stable-Baselines3 model"


@dataclass
class SavedModel:
    path: Path
    #: On the CPU, for playing: it has no optimizer.
    policy: BasePolicy
    policy_kwargs: dict[str, object]
    num_timesteps: int
    #: None if the zip does not list them, as only ours do.
    wrappers: Wrappers | None
    #: None if the zip does not tell.
    was_normalized: bool | None
    _members: Files

    @property
    def gamma(self) -> float | None:
        with reading(self.path, _KIND):
            gamma = json.loads(self._members["data"]).get("gamma")
            return None if gamma is None else checks.number("gamma", gamma, 0, 1)

    @property
    def reward_scale(self) -> float | None:
        """What VecNormalize divided its rewards by, or 1. None if the zip does not tell."""
        with reading(self.path, _KIND):
            if WRAPPERS not in self._members:
                # Only a model that kept no raw observations is sure to have had no VecNormalize.
                raw = json.loads(self._members["data"]).get(vec_wrappers.LAST_RAW)
                return 1.0 if raw is None else None
            returns = json.loads(self._members[WRAPPERS])["returns"]
            return math.sqrt(StoredStatistics(**returns).var) if returns else 1.0

    def restore(self, model: BaseAlgorithm) -> None:
        """Put what was learned into a new model of the same form, and into its VecNormalize."""
        with reading(self.path, "a checkpoint of this run"):
            for name in model.get_parameters():
                part = operator.attrgetter(name)(model)
                saved = tensors_in(self._members[f"{name}.pth"])
                if isinstance(part, torch.optim.Optimizer):
                    restore_optimizer(part, saved["state"])
                else:
                    part.load_state_dict(saved)
            if (entropy := getattr(model, "log_ent_coef", None)) is not None:
                variables = tensors_in(self._members["pytorch_variables.pth"])
                entropy.data.copy_(variables["log_ent_coef"])
            if env := model.get_vec_normalize_env():
                self._restore_statistics(env)
        model.num_timesteps = self.num_timesteps

    def _restore_statistics(self, env: VecNormalize) -> None:
        returns = json.loads(self._members[WRAPPERS])["returns"]
        pairs: list[tuple[Statistics, Statistics]] = [(env.ret_rms, StoredStatistics(**returns))]
        if env.norm_obs:
            (normalize,) = (
                wrapper for wrapper in self.wrappers or () if isinstance(wrapper, Normalize)
            )
            assert not isinstance(env.obs_rms, dict)
            pairs.append((env.obs_rms, normalize.statistics))
        for own, saved in pairs:
            own.mean, own.var = (array.reshape(own.mean.shape) for array in (saved.mean, saved.var))
            own.count = saved.count


def save_model(model: BaseAlgorithm, path: Path, exclude: Collection[str] = ()) -> None:
    """As `model.save`, but all at once, and with the wrappers of the model's env."""
    # In memory first: torch would report a full disk as a RuntimeError.
    model.save(content := io.BytesIO(), exclude=exclude)
    if (env := model.get_env()) is not None:
        scaler = model.get_vec_normalize_env()
        listed = {
            "wrappers": wrappers.describe(vec_wrappers.wrappers_of(env)),
            "returns": wrappers.describe_statistics(scaler.ret_rms) if scaler else None,
        }
        with zipfile.ZipFile(content, "a") as archive:
            archive.writestr(WRAPPERS, json.dumps(listed))
    with replacing(path) as draft:
        draft.write_bytes(content.getvalue())


def load_model(path: Path) -> SavedModel:
    """Read what is needed to play or to resume. Schedules and buffers are skipped."""
    with reading(path, _KIND):
        members = unzip(read_file(path))
        data = json.loads(members["data"])
        kind = entries.policy_class(path, data)
        settings = entries.policy_settings(path, data)
        seen, actions = (
            entries.space_of(path, data, key) for key in ("observation_space", "action_space")
        )
        sde = {"use_sde": True} if data.get("use_sde") else {}
        policy = _build(kind, seen, actions, settings | sde, members["policy.pth"])
        listed = json.loads(members[WRAPPERS])["wrappers"] if WRAPPERS in members else None
        return SavedModel(
            path,
            policy,
            settings,
            int(data["num_timesteps"]),
            None if listed is None else wrappers.from_description(listed),
            entries.was_normalized(data, seen),
            members,
        )


def _build(
    kind: type[BasePolicy],
    seen: spaces.Space,
    actions: spaces.Space,
    settings: dict[str, Any],
    weights: bytes,
) -> BasePolicy:
    # An extractor may build tables that grow with the square of a side, and are not weights.
    if max((seen.shape or ())[1:], default=0) > _LONGEST_SIDE:
        raise ValueError(f"its observations, of shape {seen.shape}, are too large")
    tensors = tensors_in(weights)
    # Torch's optimizers take a second to import.
    settings = settings | {"optimizer_class": _NoOptimizer}
    with torch.random.fork_rng(devices=[]), _at_most_weights(len(weights)):
        policy = kind(seen, actions, ConstantSchedule(0.0), **settings)
    policy.load_state_dict(tensors)
    if not all(tensor.isfinite().all() for tensor in policy.parameters()):
        raise ValueError("some of its weights are not finite")
    if isinstance(seen, spaces.Box | spaces.Discrete):
        policy.predict(np.zeros((1, *(seen.shape or ())), seen.dtype), deterministic=True)
    return policy


class _NoOptimizer:
    def __init__(self, *arguments: object, **settings: object) -> None:
        pass


@contextmanager
def _at_most_weights(most: int) -> Iterator[None]:
    """Stops a few bytes of settings from building a net far larger than the file's weights.

    Torch registers a parameter before it fills it, so until then its memory is only reserved.
    """
    thread = threading.get_ident()

    def count(module: torch.nn.Module, name: str, parameter: torch.Tensor) -> None:
        nonlocal most
        if threading.get_ident() == thread:
            most -= parameter.numel() + 64  # a file also spends more than this on each tensor
            if most < 0:
                raise ValueError("its settings describe a larger net than its weights")

    with torch.nn.modules.module.register_module_parameter_registration_hook(count):
        yield
