"""Takes the weights of a dense Stable-Baselines3 policy out of torch."""

from typing import Any

import numpy as np
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import nn

from snake_agents.policies.dense import DenseActor, DenseForm
from snake_agents.policies.net import Net
from snake_agents.policies.trained import Actor
from snake_agents.policies.wrappers import is_image
from snake_agents.storage.sb3.actor import Sb3Actor, StockActor
from snake_env.support import checks

_ACTIVATIONS: dict[type, str] = {nn.ReLU: "relu", nn.Tanh: "tanh"}


def quickest_actor(policy: BasePolicy) -> Actor:
    """An actor that only plays. For a dense net, it is compiled and has a copy of the weights."""
    is_stock = type(policy).__module__.startswith(("stable_baselines3.", "sb3_contrib."))
    if not is_stock or len(policy.action_space.shape or ()) > 1:
        return Sb3Actor(policy)
    try:
        dense = DenseActor(*dense_of(policy), policy.action_space)
    except ValueError:  # it is not dense, or is too large for plain weights
        return StockActor(policy)
    if dense.form.outputs == "actions" and Sb3Actor(policy).can_sample:
        dense.sampler = StockActor(policy)
    return dense


def dense_of(policy: Any) -> tuple[Net, DenseForm]:
    """The weights and form of a dense policy, without its critic. Refuses any other policy."""
    actor, (extractor, modules) = Sb3Actor(policy), modules_of(policy)
    if actor.has_memory:
        raise _refusal("an LSTM")
    if type(extractor) is not FlattenExtractor:
        raise _refusal(type(extractor).__name__)
    if policy.squash_output and isinstance(modules[-1], nn.Tanh):
        modules.pop()
    linears, between = modules[::2], [type(module) for module in modules[1::2]]
    odd = [type(module) for module in linears if type(module) is not nn.Linear]
    odd += [kind for kind in between if kind not in _ACTIVATIONS or kind is not between[0]]
    if odd:
        raise _refusal(odd[0].__name__)
    layers = [_matrix_of(linear) for linear in linears if isinstance(linear, nn.Linear)]
    if hasattr(policy, "quantile_net"):  # the mean of linear maps is one
        layers[-1] = layers[-1].reshape(-1, policy.action_space.n, layers[-1].shape[1]).mean(axis=0)
    space = policy.observation_space
    is_scaled = is_image(space) and policy.normalize_images
    return Net.of(layers), DenseForm(
        shape=space.shape,
        divisor=255 if is_scaled else 1,
        activation=_ACTIVATIONS[between[0]] if between else "relu",
        outputs=actor.output_kind,
        uses_masks=actor.uses_masks,
        squashes=policy.squash_output,
    )


def dense_critic_of(policy: Any) -> Net | None:
    """The weights of the critic of a dense policy; for a Q-network, that is its actor."""
    try:
        net, form = dense_of(policy)
    except ValueError:
        return None
    if form.outputs == "values":
        return net
    modules = [*getattr(policy.mlp_extractor, "value_net", [None]), policy.value_net]
    linears, between = modules[::2], {_ACTIVATIONS.get(type(module)) for module in modules[1::2]}
    if between <= {form.activation} and all(type(module) is nn.Linear for module in linears):
        return Net.of(list(map(_matrix_of, linears)))
    return None


def modules_of(policy: Any) -> tuple[nn.Module, list[nn.Module]]:
    """The features extractor, and the layers after it."""
    if hasattr(policy, "action_net"):
        owner, parts = policy, [policy.mlp_extractor, policy.action_net]
        parts[0] = getattr(parts[0], "policy_net", parts[0])
    elif hasattr(policy, "q_net"):
        owner, parts = policy.q_net, [policy.q_net.q_net]
    elif hasattr(policy, "quantile_net"):
        owner, parts = policy.quantile_net, [policy.quantile_net.quantile_net]
    elif hasattr(policy, "actor"):
        owner = policy.actor
        parts = [getattr(owner, "latent_pi", nn.Sequential()), owner.mu]
    else:
        raise _refusal(type(policy).__name__)
    modules: list[nn.Module] = []
    for part in parts:
        modules += part if type(part) is nn.Sequential else [part]
    return owner.features_extractor, modules


def _matrix_of(layer: nn.Linear) -> np.ndarray:
    weights = layer.weight.detach().cpu().numpy()
    biases = np.zeros(len(weights)) if layer.bias is None else layer.bias.detach().cpu().numpy()
    return np.column_stack([weights, biases])


def _refusal(part: str) -> checks.BadValue:
    return checks.BadValue(
        f"plain weights hold only dense layers with ReLU or tanh, and this policy has {part}; "
        "export it to .onnx"
    )
