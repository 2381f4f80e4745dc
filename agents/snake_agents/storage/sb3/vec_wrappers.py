"""Finds the wrappers that a Stable-Baselines3 model trained through."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common import vec_env

from snake_agents.policies.wrappers import (
    Normalize,
    Stack,
    StoredStatistics,
    Transpose,
    Wrapper,
    Wrappers,
)
from snake_agents.storage import pickles
from snake_agents.support.files import read_file, reading
from snake_env.support import checks

STATISTICS = "vecnormalize.pkl"
#: Private attributes that SB3 keeps in a model and saves in its zip: the last observations as the
#: policy saw them, and as they were before VecNormalize.
LAST_SEEN, LAST_RAW = "_last_obs", "_last_original_obs"
_PASSIVE_WRAPPERS = (vec_env.VecMonitor, vec_env.VecCheckNan, vec_env.VecVideoRecorder)
_VEC_NORMALIZE = "stable_baselines3.common.vec_env.vec_normalize:VecNormalize"


def layers_of(env: vec_env.VecEnv) -> Iterator[Any]:
    """Each wrapper and env, from the outside in. In a DummyVecEnv it follows the first env."""
    while isinstance(env, vec_env.VecEnvWrapper):
        yield env
        env = env.venv
    yield env
    if isinstance(env, vec_env.DummyVecEnv):
        single = env.envs[0]
        while isinstance(single, gym.Wrapper):
            yield single
            single = single.env
        yield single


def wrappers_of(env: vec_env.VecEnv) -> Wrappers:
    found: list[Wrapper] = []
    for layer in layers_of(env):
        if _acts_as(layer, vec_env.VecNormalize):
            if layer.norm_obs:
                found.append(Normalize(layer.obs_rms, float(layer.epsilon), float(layer.clip_obs)))
        elif _acts_as(layer, vec_env.VecFrameStack):
            found.append(Stack(int(layer.stacked_obs.n_stack), layer.stacked_obs.channels_first))
        elif _acts_as(layer, vec_env.VecTransposeImage):
            if not layer.skip:
                found.append(Transpose())
        elif _may_change_observations(layer):
            raise checks.BadValue(
                f"the model trained through {type(layer).__name__}, which cannot be repeated here; "
                "pass an object whose predict applies it, or model.policy to play with no wrapper"
            )
    return tuple(reversed(found))


def _acts_as(layer: object, stock: type) -> bool:
    methods = [
        name for name in ("reset", "normalize_obs", "_normalize_obs") if hasattr(stock, name)
    ]
    return isinstance(layer, stock) and all(
        getattr(type(layer), name) is getattr(stock, name) for name in methods
    )


def _may_change_observations(layer: object) -> bool:
    if isinstance(layer, gym.ObservationWrapper):
        return not isinstance(layer, gym.wrappers.FlattenObservation)  # the spaces tell of that one
    if isinstance(layer, gym.wrappers.FrameStackObservation):
        return True
    return isinstance(layer, vec_env.VecEnvWrapper) and not isinstance(layer, _PASSIVE_WRAPPERS)


def was_normalized(
    seen: np.ndarray | None, raw: np.ndarray | None, space: gym.Space, is_on_policy: bool
) -> bool | None:
    """Whether a model trained on normalised observations; None if its last ones do not tell.

    An on-policy model keeps raw observations only under VecNormalize, though that may have scaled
    the rewards alone. An off-policy model always keeps some.
    """
    if not isinstance(space, gym.spaces.Box) or space.dtype == np.uint8:
        return False
    if raw is None:
        return None if seen is None else False
    if seen is not None:
        if raw.dtype == np.uint8 or seen.min() < min(space.low.min(), 0):
            return True
        if seen.max() > max(space.high.max(), 0):
            return True
        if np.isin(seen[seen != 0], raw).any():  # scaling leaves no number but 0 as it was
            return False
    return True if is_on_policy else None


def statistics_beside(model: Path) -> Path | None:
    """Where SB3's CheckpointCallback, the RL Zoo or the user has put a zip's VecNormalize."""
    checkpoint = re.sub(r"(\d+_steps)$", r"vecnormalize_\1", model.stem)
    places = [model.parent / model.stem / STATISTICS, model.with_name(STATISTICS)]
    if checkpoint != model.stem:
        places.insert(0, model.with_name(f"{checkpoint}.pkl"))
    # The Zoo's are in a folder named for the env's ID, beside all the zips of that training.
    if len(of_the_zoo := list(model.parent.glob(f"*-v[0-9]*/{STATISTICS}"))) == 1:
        places += of_the_zoo
    return next(filter(Path.is_file, places), None)


def read_statistics(path: Path) -> Normalize | None:
    """What a saved VecNormalize does to observations, if anything. Nothing is unpickled."""
    with reading(path, "a saved VecNormalize"):
        saved = pickles.read_pickle(read_file(path))
        if (kind := pickles.reference_of(saved)) != _VEC_NORMALIZE:
            raise ValueError(f"it holds {kind}")
        if not pickles.plain(saved.state["norm_obs"]):
            return None
        numbers = saved.state["obs_rms"].state
        mean, var, count = (pickles.array(numbers[key]) for key in ("mean", "var", "count"))
        epsilon, clip = (float(pickles.plain(saved.state[key])) for key in ("epsilon", "clip_obs"))
        return Normalize(StoredStatistics(mean, var, float(count)), epsilon, clip)
