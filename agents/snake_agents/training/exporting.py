"""Writes a trained policy as ONNX, or as plain weights that play without torch."""

import base64
import copy
import dataclasses
import os
from pathlib import Path

import numpy as np
from gymnasium import spaces

from snake_agents.base import runs, saved
from snake_agents.base.dense import DenseActor
from snake_agents.base.files import check_output
from snake_agents.base.net import save_net
from snake_agents.base.players import Question, Trained
from snake_agents.base.trust import trusting
from snake_agents.base.wrappers import describe, wrap
from snake_env.engine import checks
from snake_env.engine.extras import needs_extra
from snake_env.engine.game import Game
from snake_env.engine.packing import pack
from snake_env.engine.registry import make_game

with needs_extra("train"):
    from stable_baselines3.common.base_class import BaseAlgorithm

    from snake_agents.base.sb3_actor import Sb3Actor
    from snake_agents.base.sb3_agents import from_model, game_of
    from snake_agents.base.sb3_dense import dense_of
    from snake_agents.training.to_onnx import write_onnx

Model = str | os.PathLike | BaseAlgorithm
_SAMPLES = 5
_HISTORY = ("env_id", "algo", "recipe", "seed", "steps", "seconds")


def export(
    model: Model,
    out: str | os.PathLike,
    env_id: str | None = None,
    *,
    trust: bool = False,
    **options: object,
) -> Path:
    """Write the policy of a run, an SB3 zip or a live SB3 model to `out`, an .onnx or .npz file.

    The wrappers that it trained through go with it. A run and a model with one of our envs know
    their game; anything else needs `env_id`, and the options that decide its spaces.
    """
    out = check_output(Path(out), (".onnx", ".npz"))
    with trusting(trust):
        trained, game, history = _open(model, env_id, options)
    assert isinstance(trained.actor, Sb3Actor)
    brought = {key: game.options()[key] for key in saved.BROUGHT}
    about: dict[str, object] = {"game": game.name, "options": brought, "trained": history}
    samples = _samples(game.observation_space)
    if out.suffix.lower() == ".onnx":
        write_onnx(out, trained.actor, trained.wrappers, samples, about)
        return out

    net, form = dense_of(trained.actor.policy)
    question = Question(wrap(samples, trained.wrappers)[0], None, ())
    ours = DenseActor(net, form, game.action_space).outputs(question)[1]
    theirs = trained.actor.outputs(question)[1]
    if form.outputs == "logits":  # only their differences count
        ours, theirs = ours - ours[:, :1], theirs - theirs[:, :1]
    if not np.allclose(ours, theirs, rtol=1e-3, atol=1e-3 * np.abs(theirs).max()):
        raise checks.BadValue("this policy does more than its layers say; export it to .onnx")
    if brought["obs"] not in game.observations:
        brought["obs"], files = pack(trained.options["obs"])
        about["code"] = {name: base64.b64encode(it).decode() for name, it in files.items()}
    about |= {"form": dataclasses.asdict(form), "wrappers": describe(trained.wrappers)}
    save_net(out, net, about)
    return out


def _open(
    model: Model, env_id: str | None, options: dict[str, object]
) -> tuple[Trained, Game, dict[str, object]]:
    """The policy, its game, and what is known of its training."""
    history: dict[str, object] = {}
    if isinstance(model, BaseAlgorithm):
        if own := game_of(model):
            env_id, options = env_id or own.name, vars(own.config) | options
        trained = from_model(model, env_id := _known(env_id), options)
        return trained, make_game(env_id, **trained.options), history
    if not isinstance(model, str | os.PathLike):
        raise checks.BadType(f"export takes a run, an SB3 zip or an SB3 model, not {model!r}")
    file = saved.weights_of(Path(model))
    if not file.is_file():
        raise checks.BadValue(f"there is no run or model {file}")
    if file.suffix.lower() == ".npz":
        raise checks.BadValue(f"{file} is plain weights already, and only SB3 models are exported")
    if run := saved.run_of(file):
        record = runs.read_record(run)
        history = {key: it for key, it in record.items() if key in _HISTORY}
        own_options = runs.options_of(run, skip=("rewards", "opponents", *options))
        env_id, options = env_id or record["env_id"], own_options | options
    trained = saved.open_zip(file, env_id := _known(env_id), options)
    return trained, make_game(env_id, **trained.options), history


def _known(env_id: str | None) -> str:
    if env_id is None:
        raise checks.BadValue("this model does not say which game it plays; give --game (env_id)")
    return env_id


def _samples(space: spaces.Space) -> np.ndarray:
    """Observations on which to check that what is written does as the model does."""
    space = copy.deepcopy(space)
    space.seed(0)
    return np.array([space.sample() for _ in range(_SAMPLES)])
