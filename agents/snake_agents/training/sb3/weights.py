"""Takes the weights out of a trained policy, and puts them into a new Stable-Baselines3 model."""

import copy
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import nn

from snake_agents.policies.net import Net
from snake_agents.policies.wrappers import Normalize, Stack, Wrapper, is_image
from snake_agents.profiles.recipes import ACTIVATIONS
from snake_agents.sources.sb3_model import ModelSource
from snake_agents.sources.source import AgentSource
from snake_agents.storage import runs, saved
from snake_agents.storage.sb3.actor import Sb3Actor
from snake_agents.storage.sb3.dense import modules_of
from snake_agents.storage.sb3.fitting import from_model
from snake_agents.storage.sb3.vec_wrappers import wrappers_of
from snake_agents.storage.sb3.zips import load_model
from snake_agents.support.options import Options
from snake_agents.training.start import Start
from snake_env.engine.game import Game
from snake_env.engine.registry import make_game
from snake_env.support.checks import BadValue

#: By the module of a stock policy, its kind in `ALGOS_BY_KIND`.
_KINDS = {
    "stable_baselines3.common.policies": "actor-critic",
    "sb3_contrib.common.maskable.policies": "masked",
    "sb3_contrib.common.recurrent.policies": "recurrent",
    "stable_baselines3.dqn.policies": "values",
    "sb3_contrib.qrdqn.policies": "quantiles",
    "stable_baselines3.sac.policies": "soft",
}
#: The arguments of a policy that the new run's recipe gives.
_OF_THE_RECIPE = ("features_extractor_", "optimizer_", "use_sde", "device")


class Sb3Weights(NamedTuple):
    tensors: dict[str, torch.Tensor]
    #: What a recipe cannot say of its shape, such as the critic's own layers.
    policy_kwargs: dict[str, Any]

    def arrays(self) -> list[np.ndarray]:
        return [tensor.numpy(force=True) for tensor in self.tensors.values()]


def start_from_sb3(source: AgentSource, file: Path | None, options: Options) -> Start:
    """The start from a live model, or else from the zip `file`."""
    if isinstance(source, ModelSource):
        trained = from_model(source.model, source.env_id, options)
        kwargs = source.model.policy_kwargs
    else:
        assert file
        trained = saved.open_zip(file, source.env_id, options)
        kwargs = load_model(file).policy_kwargs
    assert isinstance(trained.actor, Sb3Actor)
    policy = trained.actor.policy
    kind, activation = _KINDS.get(type(policy).__module__), policy.activation_fn.__name__.lower()
    if kind is None or kwargs.get("use_sde") or activation not in ACTIVATIONS:
        raise BadValue(
            f"{source} has a policy that no algo here trains; init takes the stock ones of PPO, "
            "A2C, DQN, QR-DQN and SAC, without use_sde"
        )
    extractor, layers = modules_of(policy)
    sizes = [layer.out_features for layer in layers[:-1] if isinstance(layer, nn.Linear)]
    shape = {"layers": tuple(sizes), "activation": activation}
    shape |= _network_of(extractor, policy, make_game(source.env_id, **trained.options))
    if file and (run := saved.run_of(file)):
        shape["network"] = runs.network_of(run) or shape["network"]
    if kind == "recurrent":
        shape["lstm_size"] = policy.lstm_actor.hidden_size
    elif kind == "quantiles":
        shape["quantiles"] = policy.n_quantiles
    if hasattr(policy, "mlp_extractor"):
        shape["shared"] = False  # so that the critic can learn while the policy stays as it is
    kept = {key: value for key, value in kwargs.items() if not key.startswith(_OF_THE_RECIPE)}
    weights = Sb3Weights(copy.deepcopy(policy.state_dict()), kept | {"net_arch": policy.net_arch})
    return Start(source.name, kind, trained.options, shape, weights, trained.wrappers)


def _network_of(extractor: nn.Module, policy: Any, game: Game) -> dict[str, Any]:
    """The recipe's `network` and `network_options` that make this extractor for `game`."""
    kind = type(extractor)
    if kind is FlattenExtractor and not is_image(policy.observation_space):
        return {"network": None, "network_options": None}
    arguments = dict(policy.features_extractor_kwargs)
    if for_game := getattr(extractor, "arguments_for", None):
        arguments |= for_game(game)
    reference = f"{kind.__module__}:{kind.__name__}"
    network = reference if reference in runs.STOCK_NETWORKS else kind
    return {"network": network, "network_options": arguments or None}


def load_start(model: BaseAlgorithm, start: Start) -> None:
    """Give a new model the start's weights, and its statistics of the observations."""
    own, weights = model.policy.state_dict(), start.weights
    tensors = _as_tensors(weights, model) if isinstance(weights, Net) else weights.tensors
    for name in sorted(own.keys() | tensors.keys()):
        shape, wanted = (
            list(each[name].shape) if name in each else None for each in (tensors, own)
        )
        if shape != wanted:
            raise start.misfit(f"{name} has the shape {shape}, and would need {wanted}")
    model.policy.load_state_dict(tensors)
    env = model.get_env()
    assert env
    ours = wrappers_of(env)
    is_flat = len(model.observation_space.shape or ()) < 2
    had, needed = ([_name(one, is_flat) for one in each] for each in (start.wrappers, ours))
    if had != needed:
        raise start.misfit(f"they trained through the wrappers {had}, and a run has {needed}")
    for new, old in zip(ours, start.wrappers, strict=True):
        if isinstance(old, Normalize) and isinstance(new, Normalize):
            for name in ("mean", "var", "count"):
                setattr(new.statistics, name, copy.copy(getattr(old.statistics, name)))


def _name(wrapper: Wrapper, is_flat: bool) -> str:
    """Equal for wrappers that do the same. A flat observation has only one axis to stack along."""
    return str(wrapper) if isinstance(wrapper, Stack) and not is_flat else type(wrapper).__name__


def _as_tensors(net: Net, model: BaseAlgorithm) -> dict[str, torch.Tensor]:
    """The model's weights, with this net in the place of its actor, and of any target net."""
    linears = [layer for layer in modules_of(model.policy)[1] if isinstance(layer, nn.Linear)]
    names = {module: name for name, module in model.policy.named_modules()}
    tensors = model.policy.state_dict()
    for linear, matrix in zip(linears, map(torch.tensor, net.layers()), strict=True):
        for name in {names[linear], names[linear].replace("q_net.", "q_net_target.", 1)}:
            tensors[f"{name}.weight"], tensors[f"{name}.bias"] = matrix[:, :-1], matrix[:, -1]
    return tensors
