"""Stable-Baselines3 zips. They are opened from plain data and tensors, and not by unpickling."""

import base64
import io
import json
import operator
import pickle
import pkgutil
import threading
import zipfile
from collections.abc import Callable, Collection, Iterator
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

from snake_agents.base import pickles, runs, sb3_wrappers, trust, wrappers
from snake_agents.base.files import Files, read_file, reading, replacing, unzip
from snake_agents.base.wrappers import Normalize, StoredStatistics, Wrappers
from snake_env.engine.sources import load_reference

#: Our member of a zip, which SB3 passes over. So weights and statistics are replaced as one.
WRAPPERS = "wrappers.json"
_LONGEST_SIDE = 4096
_KIND = "a Stable-Baselines3 model"
_POLICIES = [
    f"{module}.policies:{name}"
    for module, names in {
        "stable_baselines3.common": ("ActorCriticPolicy", "ActorCriticCnnPolicy"),
        "stable_baselines3.dqn": ("DQNPolicy", "CnnPolicy"),
        "stable_baselines3.sac": ("SACPolicy", "CnnPolicy"),
        "stable_baselines3.td3": ("TD3Policy", "CnnPolicy"),
        "sb3_contrib.qrdqn": ("QRDQNPolicy", "CnnPolicy"),
        "sb3_contrib.tqc": ("TQCPolicy", "CnnPolicy"),
        "sb3_contrib.common.maskable": (
            "MaskableActorCriticPolicy",
            "MaskableActorCriticCnnPolicy",
        ),
        "sb3_contrib.common.recurrent": (
            "RecurrentActorCriticPolicy",
            "RecurrentActorCriticCnnPolicy",
        ),
    }.items()
    for name in names
]
_ACTIVATIONS = [
    f"torch.nn.modules.activation:{name}"
    for name in ("ELU", "GELU", "LeakyReLU", "Mish", "ReLU", "SELU", "SiLU", "Sigmoid", "Tanh")
]
_EXTRACTOR = "features_extractor_class"
#: The settings of a policy that are classes, with those that they may be. Others are plain data.
_CLASSES = {"activation_fn": _ACTIVATIONS, _EXTRACTOR: runs.STOCK_NETWORKS}
_NOT_FOR_PLAYING = ("optimizer_class", "optimizer_kwargs", "device")


@dataclass
class SavedModel:
    path: Path
    #: On the CPU, for playing: it has no optimizer.
    policy: BasePolicy
    policy_kwargs: dict[str, Any]
    num_timesteps: int
    #: None if the zip does not list them, as only ours do.
    wrappers: Wrappers | None
    #: None if the zip does not tell.
    was_normalized: bool | None
    _members: Files

    def restore(self, model: BaseAlgorithm) -> None:
        """Put what was learned into a new model of the same form, and into its VecNormalize."""
        with reading(self.path, "a checkpoint of this run"):
            for name in model.get_parameters():
                part, saved = (
                    operator.attrgetter(name)(model),
                    _tensors(self._members[f"{name}.pth"]),
                )
                if isinstance(part, torch.optim.Optimizer):
                    _restore_optimizer(part, saved["state"])
                else:
                    part.load_state_dict(saved)
            if (entropy := getattr(model, "log_ent_coef", None)) is not None:
                variables = _tensors(self._members["pytorch_variables.pth"])
                entropy.data.copy_(variables["log_ent_coef"])
            if env := model.get_vec_normalize_env():
                self._restore_statistics(env)
        model.num_timesteps = self.num_timesteps

    def _restore_statistics(self, env: VecNormalize) -> None:
        returns = json.loads(self._members[WRAPPERS])["returns"]
        pairs: list[Any] = [(env.ret_rms, StoredStatistics(**returns))]
        if env.norm_obs:
            (normalize,) = (it for it in self.wrappers or () if isinstance(it, Normalize))
            pairs.append((env.obs_rms, normalize.statistics))
        for own, saved in pairs:
            own.mean, own.var = (it.reshape(own.mean.shape) for it in (saved.mean, saved.var))
            own.count = saved.count


def _restore_optimizer(optimizer: torch.optim.Optimizer, state: dict[int, dict[str, Any]]) -> None:
    """Its settings stay its own. A fused optimizer checks no shape or stride, so this does."""
    parameters = [it for group in optimizer.param_groups for it in group["params"]]
    checked = {
        place: {
            name: torch.tensor(float(it))
            if name == "step"
            else torch.empty_like(parameters[place]).copy_(it.detach())
            for name, it in kept.items()
        }
        for place, kept in state.items()
    }
    optimizer.load_state_dict(optimizer.state_dict() | {"state": checked})


def save_model(model: BaseAlgorithm, path: Path, exclude: Collection[str] = ()) -> None:
    """As `model.save`, but all at once, and with the wrappers of the model's env."""
    with replacing(path) as draft:
        with draft.open("wb") as file:
            model.save(file, exclude=exclude)
        if (env := model.get_env()) is not None:
            scaler = model.get_vec_normalize_env()
            listed = {
                "wrappers": wrappers.describe(sb3_wrappers.wrappers_of(env)),
                "returns": wrappers.describe_statistics(scaler.ret_rms) if scaler else None,
            }
            with zipfile.ZipFile(draft, "a") as archive:
                archive.writestr(WRAPPERS, json.dumps(listed))


def load_model(path: Path) -> SavedModel:
    """Schedules, buffers and whatever else playing does not need are never looked at."""
    with reading(path, _KIND):
        members = unzip(read_file(path))
        data = json.loads(members["data"])
        kind = _entry(path, data, "policy_class", lambda it: _stock(it, _POLICIES))
        settings = _entry(path, data, "policy_kwargs", lambda it: _settings(path, it))
        settings = {key: it for key, it in settings.items() if key not in _NOT_FOR_PLAYING}
        seen, actions = (
            _entry(path, data, key, pickles.space) for key in ("observation_space", "action_space")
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
            _was_normalized(data, seen),
            members,
        )


def _pickled(entry: object) -> bytes | None:
    """SB3 writes what JSON cannot hold as a pickle."""
    if isinstance(entry, dict) and ":serialized:" in entry:
        return base64.b64decode(entry[":serialized:"])
    return None


def _entry(path: Path, data: dict[str, Any], key: str, build: Callable[[Any], Any]) -> Any:
    pickled = _pickled(data[key])
    try:
        return build(data[key] if pickled is None else pickles.read_pickle(pickled))
    except pickles.NotPlain as unknown:
        if pickled is None:
            raise ValueError(f"its {key} is malformed") from None
        # Having trained a run vouches for what it holds, but not for its own zip, which changes.
        if not runs.is_trusted(path):
            what = "code" if str(unknown).startswith("cloudpickle") else f"{str(unknown)[:200]!r}"
            raise trust.refusal(
                f"{path} must be unpickled, since its {key} holds {what}, which is not stock SB3"
            ) from None
    return pickle.loads(pickled)


def _stock(value: object, allowed: Collection[str]) -> Any:
    reference = pickles.reference_of(value)
    if not isinstance(value, type) or reference not in allowed:
        raise pickles.NotPlain(reference)
    return pkgutil.resolve_name(reference)


def _settings(path: Path, saved: dict[str, Any]) -> dict[str, Any]:
    settings = {}
    for key, value in saved.items():
        if key == _EXTRACTOR and (network := _own_network(path, value)):
            settings[key] = load_reference(network)
        elif key in _CLASSES:
            settings[key] = _stock(value, _CLASSES[key])
        elif key not in _NOT_FOR_PLAYING:
            settings[key] = pickles.plain(value)
    match settings:
        case {"net_arch": [dict(only)]}:  # as SB3 wrote it before 1.8
            settings["net_arch"] = only
    return settings


def _own_network(path: Path, extractor: object) -> str | None:
    """A run's own extractor comes from the source that the run holds, and not from the zip."""
    is_stock = pickles.reference_of(extractor) in runs.STOCK_NETWORKS
    if is_stock or not (path.parent / runs.RECORD).is_file():
        return None
    return runs.network_of(path.parent)


def _was_normalized(data: dict[str, Any], space: spaces.Space) -> bool | None:
    if not isinstance(space, spaces.Box):
        return False
    seen, raw = (
        pickles.array(pickles.read_pickle(pickled)) if pickled else None
        for pickled in map(_pickled, map(data.get, (sb3_wrappers.LAST_SEEN, sb3_wrappers.LAST_RAW)))
    )
    return sb3_wrappers.was_normalized(seen, raw, space, "gae_lambda" in data)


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
    tensors = _tensors(weights)
    # Torch's optimizers take a second to import.
    settings = settings | {"optimizer_class": _NoOptimizer}
    with torch.random.fork_rng(devices=[]), _at_most_weights(len(weights)):
        policy = kind(seen, actions, ConstantSchedule(0.0), **settings)
    policy.load_state_dict(tensors)
    if not all(it.isfinite().all() for it in policy.parameters()):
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


def read_tensors(path: Path) -> Any:
    """What `torch.save` wrote, if that is only tensors and plain data."""
    with reading(path, "a file of tensors"):
        return _tensors(read_file(path))


def _tensors(content: bytes) -> Any:
    # Torch's older formats are not zips, and it sets no limit on what it unpacks.
    if not content.startswith(b"PK\x03\x04") or not unzip(content):
        raise ValueError("its tensors are not in torch's format")
    try:
        return torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:  # torch's own message advises turning the check off
        raise ValueError("it holds more than tensors") from None
