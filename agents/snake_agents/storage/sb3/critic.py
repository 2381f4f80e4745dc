"""Finds the critic of a Stable-Baselines3 model, and the rewards whose sum it predicts."""

import functools
import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm

from snake_agents.policies.critic import Critic
from snake_agents.policies.trained import ActorInput, Trained
from snake_agents.storage.runs import StoredOptions, names_object
from snake_agents.storage.sb3.actor import Sb3Actor
from snake_agents.storage.sb3.dense import dense_critic_of
from snake_agents.storage.sb3.fitting import game_of
from snake_agents.storage.sb3.zips import load_model
from snake_agents.support.options import Options

#: The critic, if there is one that can be used, and its option `rewards`, if that is known.
Found = tuple[Critic | None, Options]


def of_model(model: BaseAlgorithm, trained: Trained) -> Found:
    scaler, game = model.get_vec_normalize_env(), game_of(model)
    scale = math.sqrt(scaler.ret_rms.var) if scaler and scaler.norm_reward else 1.0
    critic = _critic(trained, getattr(model, "gamma", None), scale)
    return critic, {"rewards": game.config.rewards} if critic and game else {}


def of_zip(file: Path, trained: Trained, stored: StoredOptions | None) -> Found:
    saved = load_model(file)
    critic = _critic(trained, saved.gamma, saved.reward_scale)
    if critic is None or stored is None:
        return critic, {}
    if names_object(stored.recorded.get("rewards")):  # the run could not keep them
        return None, {}
    return critic, stored.usable(skip=stored.recorded.keys() - {"rewards"})


def _critic(trained: Trained, discount: float | None, scale: float | None) -> Critic | None:
    actor = trained.actor
    assert isinstance(actor, Sb3Actor)
    if discount is None or scale is None or actor.has_memory:
        return None
    if actor.output_kind == "values":
        outputs = functools.partial(_action_values, actor)
    elif hasattr(actor.policy, "predict_values"):
        outputs = functools.partial(_state_values, actor.policy)
    else:
        return None
    return Critic(outputs, dense_critic_of(actor.policy), float(discount), scale)


def _action_values(actor: Sb3Actor, seen: np.ndarray) -> np.ndarray:
    return actor.outputs(ActorInput(seen, None, ()))[1]


def _state_values(policy: Any, seen: np.ndarray) -> np.ndarray:
    with torch.no_grad():
        return policy.predict_values(policy.obs_to_tensor(seen)[0]).cpu().numpy()
