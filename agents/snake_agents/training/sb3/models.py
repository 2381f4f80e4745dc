"""From a recipe to a Stable-Baselines3 model, and how its settings change as it trains."""

import pkgutil
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib import QRDQN
from stable_baselines3 import DQN
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.utils import ConstantSchedule
from stable_baselines3.common.vec_env import VecEnv

from snake_agents.profiles.algorithms import ALGORITHMS
from snake_agents.profiles.recipes import (
    ACTIVATIONS,
    DqnRecipe,
    OnPolicyRecipe,
    PpoRecipe,
    QrDqnRecipe,
    RecurrentPpoRecipe,
    ReplayRecipe,
    SacRecipe,
    Sb3Recipe,
)
from snake_agents.training.fast.base import FastAlgorithm
from snake_agents.training.fast.nets import EagerAdam
from snake_agents.training.fast.ppo import share_layers
from snake_env.sb3 import SmallCnn
from snake_env.support import checks
from snake_env.user_files.references import load_reference

#: The least side that SB3's own CNN takes.
_NATURE_SIDE = 36


def make_model(
    algo: str,
    recipe: Sb3Recipe,
    env: VecEnv,
    seed: int,
    device: str = "cpu",
    policy_kwargs: dict[str, Any] | None = None,
) -> BaseAlgorithm:
    """A new model. `policy_kwargs` are those of a trained net, which must keep its shape."""
    algorithm = ALGORITHMS[algo]
    is_discrete = isinstance(env.action_space, spaces.Discrete)
    if algorithm.actions == "continuous" and is_discrete:
        raise checks.BadValue(f"{algo} needs actions=continuous")
    if algorithm.actions == "discrete" and not is_discrete:
        raise checks.BadValue(f"{algo} needs discrete actions")
    assert algorithm.model
    family = "Cnn" if is_image_space(env.observation_space) else "Mlp"
    model = pkgutil.resolve_name(algorithm.model)(
        f"{family}LstmPolicy" if isinstance(recipe, RecurrentPpoRecipe) else f"{family}Policy",
        env,
        learning_rate=recipe.learning_rate,
        policy_kwargs=_policy_kwargs(recipe, env.observation_space) | (policy_kwargs or {}),
        seed=seed,
        device=device,
        **_settings(recipe, env),
    )
    # The saved model must open where this package is not installed.
    model.policy_kwargs["optimizer_class"] = torch.optim.Adam
    if isinstance(model, OnPolicyAlgorithm) and getattr(recipe, "shared", False):
        share_layers(model)
    if isinstance(model, FastAlgorithm) and recipe.soap_scale:
        model.soap_scale = recipe.soap_scale
    return model


def _policy_kwargs(recipe: Sb3Recipe, space: spaces.Space) -> dict[str, Any]:
    kwargs: dict[str, Any] = {
        "net_arch": list(recipe.layers),
        "activation_fn": getattr(torch.nn, ACTIVATIONS[recipe.activation]),
        "optimizer_class": EagerAdam,
        "optimizer_kwargs": {"eps": 1e-5, "fused": True},
    }
    if recipe.network:
        kwargs["features_extractor_class"] = _extractor(recipe.network)
        kwargs["features_extractor_kwargs"] = dict(recipe.network_options or {})
    elif is_image_space(space) and sorted(space.shape or ())[1] < _NATURE_SIDE:
        kwargs["features_extractor_class"] = SmallCnn
    if isinstance(recipe, RecurrentPpoRecipe):
        kwargs["lstm_hidden_size"] = recipe.lstm_size
    if isinstance(recipe, QrDqnRecipe):
        kwargs["n_quantiles"] = recipe.quantiles
    return kwargs


def _extractor(network: str | type) -> type[BaseFeaturesExtractor]:
    kind = load_reference(network) if isinstance(network, str) else network
    if not (isinstance(kind, type) and issubclass(kind, BaseFeaturesExtractor)):
        raise checks.BadType(
            f"network must be a subclass of SB3's BaseFeaturesExtractor, not {kind!r}"
        )
    return kind


def _settings(recipe: Sb3Recipe, env: VecEnv) -> dict[str, Any]:
    if isinstance(recipe, OnPolicyRecipe):
        settings = {"n_steps": recipe.rollout_steps, "gae_lambda": recipe.gae_lambda}
        settings |= {"vf_coef": recipe.value_weight}
        settings |= _named(recipe, "max_grad_norm", "normalize_advantage")
        if isinstance(recipe, PpoRecipe):
            settings |= _named(recipe, "batch_size", "clip_range", "clip_range_vf", "target_kl")
            settings |= {"n_epochs": recipe.epochs}
        return settings
    assert isinstance(recipe, ReplayRecipe)
    # The buffer holds each observation twice; large ones get a shorter buffer.
    space = env.observation_space
    size = space.low.nbytes if isinstance(space, spaces.Box) else 8
    settings = {
        "n_steps": recipe.return_steps,
        "buffer_size": min(recipe.buffer_size, 2**30 // (2 * size)),
        "learning_starts": 8 * recipe.batch_size,
    }
    settings |= _named(recipe, "batch_size", "gamma", "tau")
    settings |= _named(recipe, "learning_starts", "train_freq", "gradient_steps")
    if isinstance(recipe, DqnRecipe):
        settings |= _named(recipe, "max_grad_norm")
        return settings | {"target_update_interval": recipe.target_interval}
    assert isinstance(recipe, SacRecipe)
    entropy = "auto_0.004" if recipe.entropy is None else recipe.entropy
    return settings | {"ent_coef": entropy} | _named(recipe, "target_entropy")


def _named(recipe: Sb3Recipe, *names: str) -> dict[str, Any]:
    """Settings that have SB3's names. One that is None is left out."""
    return {name: getattr(recipe, name) for name in names if getattr(recipe, name) is not None}


def trains_only_value(recipe: Sb3Recipe, progress: float) -> bool:
    return isinstance(recipe, OnPolicyRecipe) and progress < recipe.value_first


def anneal(model: BaseAlgorithm, recipe: Sb3Recipe, progress: float) -> None:
    """Set the settings that change with `progress`, which runs from 0 to 1 in steps or time."""
    rate = recipe.learning_rate * (1 - progress if recipe.decay else 1)
    is_value_only = trains_only_value(recipe, progress)
    if recipe.warm_up and not is_value_only:
        rate *= min((progress - getattr(recipe, "value_first", 0)) / recipe.warm_up, 1)
    model.lr_schedule = ConstantSchedule(rate)
    if isinstance(model, OnPolicyAlgorithm) and isinstance(recipe, OnPolicyRecipe):
        entropy = recipe.entropy[0] * (1 - progress) + recipe.entropy[1] * progress
        model.ent_coef = 0.0 if is_value_only else entropy
        first, last = (1 - gamma for gamma in recipe.gamma)
        model.gamma = model.rollout_buffer.gamma = 1 - first * (last / first) ** progress
    elif isinstance(model, DQN | QRDQN) and isinstance(recipe, DqnRecipe):
        left = max(1 - progress / recipe.exploration_fraction, 0) ** 2
        exploration = recipe.exploration * left + recipe.final_exploration * (1 - left)
        model.exploration_schedule = ConstantSchedule(exploration)
