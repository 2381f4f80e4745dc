"""Runs, SB3 zips, nets and live SB3 models, as agents."""

import base64
import functools
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

from snake_agents.base import registry, runs, trust
from snake_agents.base.agent import Agent, Env
from snake_agents.base.dense import DenseActor, DenseForm
from snake_agents.base.files import digest_of, reading, write_files
from snake_agents.base.net import load_net
from snake_agents.base.players import Trained
from snake_agents.base.wrappers import from_description, wrapped_space
from snake_env.engine import checks
from snake_env.engine.extras import needs_extra
from snake_env.engine.registry import game_type, make_game

if TYPE_CHECKING:
    from stable_baselines3.common.base_class import BaseAlgorithm

#: A function from env to agent, and the env's options with those that the agent brings.
Opened = tuple[Callable[[Env], Agent], dict[str, object]]
#: `rewards` changes only the returns, which should compare across agents.
BROUGHT = ("obs", "actions")


def is_sb3_model(agent: object) -> TypeGuard["BaseAlgorithm"]:
    base = sys.modules.get("stable_baselines3.common.base_class")  # no model exists without it
    return base is not None and isinstance(agent, base.BaseAlgorithm)


def open_model(model: "BaseAlgorithm", env_id: str, options: dict[str, object]) -> Opened:
    from snake_agents.base.sb3_agents import from_model

    trained = from_model(model, env_id, options)
    return trained.player, trained.options


def open_saved(path: Path, env_id: str, options: dict[str, object]) -> Opened:
    file = weights_of(path)
    if file.suffix.lower() == ".npz":
        return _open_net(file, env_id, options)
    trained = open_zip(file, env_id, options)
    from snake_agents.base.sb3_agents import quickened

    return quickened(trained).player, trained.options


def weights_of(path: Path) -> Path:
    """The file that plays for a run; any other path is that file itself."""
    if not path.is_dir():
        return path
    runs.read_record(path)
    return path / (runs.NET if (path / runs.NET).is_file() else runs.MODEL)


def run_of(file: Path) -> Path | None:
    """The run whose model or checkpoint this file is."""
    is_checkpoint = file.suffix == ".zip" or file.name == runs.NET
    return file.parent if is_checkpoint and (file.parent / runs.RECORD).is_file() else None


def open_zip(file: Path, env_id: str, options: dict[str, object]) -> Trained:
    if run := run_of(file):
        options = options | _brought_by(run, env_id)
    with needs_extra("train"):
        from snake_agents.base.sb3_agents import from_zip
    return from_zip(file, env_id, options)


def _brought_by(run: Path, env_id: str) -> dict[str, object]:
    record = runs.read_record(run)
    _check_game(run, game_type(record["env_id"]).name, env_id)
    return runs.options_of(run, skip=record["options"].keys() - BROUGHT)


def _check_game(path: Path, trained_on: object, env_id: str) -> None:
    if trained_on != (wanted := game_type(env_id).name):
        raise checks.BadValue(
            f"{path} was trained on the {trained_on} game, and cannot play {wanted}"
        )


def _open_net(file: Path, env_id: str, options: dict[str, object]) -> Opened:
    net, about = load_net(file)
    _check_game(file, about.get("game"), env_id)
    run = run_of(file)
    options = options | (_brought_by(run, env_id) if run else _brought_by_net(file, about, env_id))
    if "form" not in about:
        kind: Any = registry.profile_of(env_id).agents["neural"]
        return functools.partial(kind.load, file), options
    game = make_game(env_id, **options)
    with reading(file, "a saved net"):
        wrappers = from_description(about["wrappers"])
        actor = DenseActor(net, DenseForm(**about["form"]), game.action_space)
    if not actor.fits(wrapped_space(game.observation_space, wrappers)):
        raise checks.BadValue(
            f"{file} has layers {net.sizes.tolist()}, which do not fit {env_id} with these options"
        )
    return Trained(actor, wrappers, options).player, options


def _brought_by_net(file: Path, about: Mapping[str, Any], env_id: str) -> dict[str, object]:
    brought = {key: it for key, it in about.get("options", {}).items() if key in BROUGHT}
    if "obs" not in brought or brought["obs"] in game_type(env_id).observations:
        return brought
    if not runs.is_trusted(file):
        raise trust.refusal(f"{file} names {brought['obs']!r} as its obs, and was not saved by you")
    with reading(file, "a saved net"):
        code = {name: base64.b64decode(it) for name, it in about.get("code", {}).items()}
    if code:
        write_files(folder := trust.state_folder() / "code" / digest_of(code), code)
        brought["obs"] = f"{folder.as_posix()}/{brought['obs']}"
    return brought
