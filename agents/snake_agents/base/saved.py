"""Runs, SB3 zips, nets and live SB3 models, as agents."""

import functools
import itertools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gymnasium import spaces

from snake_agents.base import registry, runs
from snake_agents.base.net import load_net
from snake_env.engine.game import AGENT_OPTIONS
from snake_env.engine.registry import game_type, make_game

#: A function from env to agent, and the env's options with those that the agent brings.
Opened = tuple[Callable[[Any], Any], dict[str, Any]]


def open_model(model: Any, env_id: str, options: dict[str, Any]) -> Opened:
    return (lambda env: model), _fit(model, env_id, options)


def open_saved(path: Path, env_id: str, options: dict[str, Any]) -> Opened:
    if path.is_dir():
        _check_game(path, game_type(runs.read_record(path)["env_id"]).name, env_id)
    if (path / runs.NET).is_file() or path.suffix == ".npz":
        return _saved_net(path / runs.NET if path.is_dir() else path, env_id, options)
    if path.is_dir():
        trained_with = runs.read_record(path)["options"]
        # `rewards` changes only the returns, which should compare across agents.
        options = options | {key: trained_with[key] for key in AGENT_OPTIONS if key != "rewards"}
        path /= runs.MODEL
    return open_model(runs.load_model(path), env_id, options)


def _check_game(path: Path, trained_on: Any, env_id: str) -> None:
    if trained_on != (wanted := game_type(env_id).name):
        raise ValueError(f"{path} was trained on the {trained_on} game, and cannot play {wanted}")


def _saved_net(path: Path, env_id: str, options: dict[str, Any]) -> Opened:
    kind: Any = registry.profile_of(env_id).agents["neural"]
    about = load_net(path)[1]
    _check_game(path, about.get("game"), env_id)
    brought = about.get("options", {})
    options = options | {key: brought[key] for key in ("obs", "actions") if key in brought}
    return functools.partial(kind.load, path), options


def is_sb3_model(agent: Any) -> bool:
    base = sys.modules.get("stable_baselines3.common.base_class")  # no model exists without it
    return base is not None and isinstance(agent, base.BaseAlgorithm)


def _fit(model: Any, env_id: str, options: dict[str, Any]) -> dict[str, Any]:
    """`options`, with the `obs` and `actions` that have the model's spaces."""
    kind = game_type(env_id)
    observations = [options["obs"]] if "obs" in options else kind.observations
    modes = [options["actions"]] if "actions" in options else kind.action_modes
    for obs, actions in itertools.product(observations, modes):
        fitted = options | {"obs": obs, "actions": actions}
        game = make_game(env_id, **fitted)
        if game.action_space == model.action_space and _sees(model, game.observation_space):
            return fitted
    raise ValueError(
        f"the model takes {model.observation_space} and gives {model.action_space}; "
        f"{env_id} with these options has no such spaces (obs: {', '.join(observations)})"
    )


def _sees(model: Any, space: spaces.Space) -> bool:
    shape: Any = space.shape
    if len(shape) == 3 and model.observation_space.shape == (shape[2], *shape[:2]):
        return True  # SB3 puts an image's channels first
    return model.observation_space == space
