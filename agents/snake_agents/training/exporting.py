"""Writes a trained policy as ONNX, or as plain weights that play without torch."""

import base64
import copy
import dataclasses
import os
from pathlib import Path

import numpy as np
from gymnasium import spaces

from snake_agents.policies.dense import DenseActor
from snake_agents.policies.net import save_net
from snake_agents.policies.trained import ActorInput, Trained
from snake_agents.policies.wrappers import describe, wrap
from snake_agents.storage import runs, saved
from snake_agents.support.files import Files, check_output
from snake_agents.support.options import Options
from snake_agents.support.trust import file_digest, note_as_own, trusting
from snake_agents.training.bundling import gather
from snake_agents.training.trial import as_references, files_opened_by
from snake_env.engine.game import Game
from snake_env.engine.registry import find_id, make_game
from snake_env.support import checks
from snake_env.support.caller import phrased
from snake_env.support.extras import needs_extra

with needs_extra("train"):
    from stable_baselines3.common.base_class import BaseAlgorithm

    from snake_agents.storage.sb3.actor import Sb3Actor
    from snake_agents.storage.sb3.dense import dense_of
    from snake_agents.storage.sb3.fitting import env_id_of, from_model, game_of
    from snake_agents.training.to_onnx import write_onnx

Model = str | os.PathLike | BaseAlgorithm
Metadata = dict[str, object]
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

    Its wrappers and its board go with it. A run and a model with one of our envs know their game;
    anything else needs `env_id`, and the options of its board.
    """
    out = check_output(Path(out), (".onnx", ".npz"))
    _check_spares_runs(out, model)
    with trusting(trust):
        trained, about, is_own = _open(model, env_id, options)
    if trained.samples is not None:
        about["sampled"] = trained.samples
    assert isinstance(trained.actor, Sb3Actor)
    game = make_game(str(about["env_id"]), **trained.options)
    samples = _samples(game.observation_space)
    if out.suffix.lower() == ".onnx":
        write_onnx(out, trained.actor, trained.wrappers, samples, about)
    else:
        _write_net(out, trained, game, samples, about)
    if is_own:
        note_as_own(file_digest(out))
    return out


def _check_spares_runs(out: Path, model: Model) -> None:
    """Refuse an `out` that would replace the model, or change what a run plays."""
    target = out.resolve()
    if isinstance(model, str | os.PathLike) and target == Path(model).resolve():
        raise checks.BadValue(f"{out} is the model that is to be exported; choose another name")
    for run in (folder for folder in target.parents if (folder / runs.RECORD).is_file()):
        if target.relative_to(run).parts[0].lower() in (runs.NET, runs.MODEL, runs.HELD):
            raise checks.BadValue(f"{out} belongs to the run {run}; choose another name")


def _write_net(
    out: Path, trained: Trained, game: Game, samples: np.ndarray, about: Metadata
) -> None:
    assert isinstance(trained.actor, Sb3Actor)
    net, form = dense_of(trained.actor.policy)
    actor_input = ActorInput(wrap(samples, trained.wrappers)[0], None, ())
    ours = DenseActor(net, form, game.action_space).outputs(actor_input)[1]
    theirs = trained.actor.outputs(actor_input)[1]
    if form.outputs == "logits":  # only their differences count
        ours, theirs = ours - ours[:, :1], theirs - theirs[:, :1]
    if not np.allclose(ours, theirs, rtol=1e-3, atol=1e-3 * np.abs(theirs).max()):
        raise checks.BadValue("this policy does more than its layers say; export it to .onnx")
    how = {"form": dataclasses.asdict(form), "wrappers": describe(trained.wrappers)}
    save_net(out, net, about | how)


def _open(model: Model, env_id: str | None, given: Options) -> tuple[Trained, Metadata, bool]:
    """The policy, its metadata, and whether the code that goes with it is trusted."""
    if isinstance(model, BaseAlgorithm):
        if own := game_of(model):
            env_id, given = env_id or env_id_of(model) or own.name, vars(own.config) | given
        trained = from_model(model, env_id := _known(env_id), given)
        return trained, _metadata(env_id, trained.options), True
    if not isinstance(model, str | os.PathLike):
        raise checks.BadType(f"export takes a run, an SB3 zip or an SB3 model, not {model!r}")
    file = saved.weights_of(Path(model))
    if not file.is_file():
        raise checks.BadValue(f"there is no run or model {file}")
    if file.suffix.lower() == ".npz":
        raise checks.BadValue(f"{file} is plain weights already, and only SB3 models are exported")
    if (run := saved.run_of(file)) is None:
        trained = saved.open_zip(file, env_id := _known(env_id), given)
        return trained, _metadata(env_id, trained.options), True
    record = runs.read_record(run)
    own_options = runs.options_of(run, skip=("rewards", "opponents", *given))
    trained = saved.open_zip(file, env_id := env_id or record["env_id"], own_options | given)
    # What the run holds is copied as it is, so its opponents need no trust until they play.
    replaced = {"rewards", *given}.difference(saved.OWN_OPTIONS)
    kept = {key: value for key, value in record["options"].items() if key not in replaced}
    about = _metadata(env_id, trained.options, kept, runs.held_for(run, kept))
    about["trained"] = {key: value for key, value in record.items() if key in _HISTORY}
    if "opponent_names" in record and "opponents" in kept:
        about["opponent_names"] = record["opponent_names"]
    return trained, about, runs.is_trusted(run)


def _metadata(
    env_id: str, options: Options, kept: Options | None = None, held: Files | None = None
) -> Metadata:
    """The metadata that `saved.options_in` reads.

    `kept` are options as a run records them, and `held` are their files.
    """
    env_id, kept = find_id(env_id), kept or {}
    game = make_game(env_id, **options)
    record = runs.Record(env_id=env_id, options=game.options() | kept, recipe={})
    del record["options"]["rewards"]
    usual = make_game(env_id).options()
    new = {
        key: as_references(value)
        for key, value in options.items()
        if key not in ("rewards", *kept) and record["options"][key] != usual[key]
    }
    opened = files_opened_by(env_id, options) if new else None
    files = gather(record, new, opened) | (held or {})
    board = record["options"]
    return {
        "game": game.name,
        "env_id": env_id,
        "options": {key: board.pop(key) for key in saved.OWN_OPTIONS},
        "board": board,
        "code": {name: base64.b64encode(content).decode() for name, content in files.items()},
        "trained": {},
    }


def _known(env_id: str | None) -> str:
    if env_id is None:
        option = phrased(command="--game", python="env_id")
        raise checks.BadValue(f"this model does not say which game it plays; give {option}")
    return env_id


def _samples(space: spaces.Space) -> np.ndarray:
    """Observations on which to check that what is written does as the model does."""
    space = copy.deepcopy(space)
    space.seed(0)
    return np.array([space.sample() for _ in range(_SAMPLES)])
