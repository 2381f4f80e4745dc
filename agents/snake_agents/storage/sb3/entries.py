"""The entries of an SB3 zip's `data`. Only one that is not stock SB3 is unpickled, with trust."""

import base64
import pickle
import pkgutil
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy

from snake_agents.storage import pickles, runs
from snake_agents.storage.sb3 import vec_wrappers
from snake_agents.support import trust
from snake_env.user_files.references import load_reference

Entries = Mapping[str, object]
Built = TypeVar("Built")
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


def policy_class(path: Path, data: Entries) -> type[BasePolicy]:
    return _entry(path, data, "policy_class", lambda value: _stock(value, _POLICIES))


def policy_settings(path: Path, data: Entries) -> dict[str, object]:
    settings = _entry(path, data, "policy_kwargs", lambda value: _settings(path, value))
    return {key: value for key, value in settings.items() if key not in _NOT_FOR_PLAYING}


def space_of(path: Path, data: Entries, key: str) -> spaces.Space:
    return _entry(path, data, key, pickles.space)


def _pickled(entry: object) -> bytes | None:
    """The pickle in an entry, if any. SB3 pickles what JSON cannot hold."""
    if isinstance(entry, dict) and ":serialized:" in entry:
        return base64.b64decode(entry[":serialized:"])
    return None


def _entry(path: Path, data: Entries, key: str, build: Callable[[Any], Built]) -> Built:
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


def _stock(value: object, allowed: Collection[str]) -> type:
    reference = pickles.reference_of(value)
    if not isinstance(value, type) or reference not in allowed:
        raise pickles.NotPlain(reference)
    return pkgutil.resolve_name(reference)


def _settings(path: Path, saved: Entries) -> dict[str, object]:
    settings: dict[str, object] = {}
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
    """The reference to a run's own extractor, which is loaded from held/ and not from the zip."""
    is_stock = pickles.reference_of(extractor) in runs.STOCK_NETWORKS
    if is_stock or not (path.parent / runs.RECORD).is_file():
        return None
    return runs.network_of(path.parent)


def was_normalized(data: Entries, space: spaces.Space) -> bool | None:
    if not isinstance(space, spaces.Box):
        return False
    seen, raw = (
        pickles.array(pickles.read_pickle(pickled)) if pickled else None
        for pickled in map(_pickled, map(data.get, (vec_wrappers.LAST_SEEN, vec_wrappers.LAST_RAW)))
    )
    return vec_wrappers.was_normalized(seen, raw, space, "gae_lambda" in data)
