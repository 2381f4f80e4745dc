"""Runs, SB3 zips, nets and live SB3 models, as agents."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from snake_agents.core.agent import Agent, Env
from snake_agents.policies.dense import DenseActor, DenseForm
from snake_agents.policies.net import load_net
from snake_agents.policies.trained import Trained
from snake_agents.policies.wrappers import from_description, wrapped_space
from snake_agents.profiles import registry
from snake_agents.storage import runs
from snake_agents.support.files import reading
from snake_agents.support.options import Options
from snake_env.engine.registry import game_type, make_game
from snake_env.support import checks
from snake_env.support.extras import needs_extra

#: A function from env to agent, and the env's options with the agent's own `obs` and `actions`.
Opened = tuple[Callable[[Env], Agent], Options]
#: `rewards` changes only the returns, which should compare across agents.
OWN_OPTIONS = ("obs", "actions")


class _PolicyMetadata(msgspec.Struct):
    """What an exported policy says of its options. Nets before format 3 have no ID or board."""

    game: runs.EnvId = ""
    env_id: runs.EnvId = ""
    options: dict[str, str] = {}
    board: dict[str, Any] = {}
    #: In base64 in the file.
    code: dict[str, bytes] = {}
    sampled: bool | None = None
    opponent_names: dict[str, str] = {}


def open_saved(path: Path, env_id: str, options: Options) -> Opened:
    """Open a run, a zip or a net, to play this game with these options."""
    file = weights_of(path)
    if file.suffix.lower() == ".npz":
        return _open_net(file, env_id, options)
    trained = open_zip(file, env_id, options)
    from snake_agents.storage.sb3.fitting import with_quickest_actor

    return with_quickest_actor(trained).player, trained.options


def weights_of(path: Path) -> Path:
    """The file with a run's weights. A path that is no folder is returned as it is."""
    if not path.is_dir():
        return path
    runs.read_record(path)
    return path / (runs.NET if (path / runs.NET).is_file() else runs.MODEL)


def run_of(file: Path) -> Path | None:
    """The run whose model or checkpoint this file is."""
    is_checkpoint = file.suffix == ".zip" or file.name == runs.NET
    return file.parent if is_checkpoint and (file.parent / runs.RECORD).is_file() else None


def stored_options(path: Path) -> runs.StoredOptions | None:
    """The options that a run, its checkpoint or a net trained with. None for a zip in no run."""
    if run := path if path.is_dir() else run_of(path):
        return runs.stored_in(run)
    if path.suffix.lower() == ".npz":
        return options_in(path, load_net(path)[1])
    return None


def options_in(file: Path, metadata: Mapping[str, object]) -> runs.StoredOptions:
    """The options in the metadata of an exported policy. With no ID, the game's name stands in."""
    with reading(file, "a saved net"):
        about = msgspec.convert(metadata, _PolicyMetadata)
        runs.check_depth(about.board)
    options = about.board | {key: about.options[key] for key in OWN_OPTIONS if key in about.options}
    files = about.code
    if files and not about.env_id:  # format 2 held only an observation, under its own name
        folder = PurePosixPath(runs.HELD, "0")
        options["obs"] = f"{folder}/{options.get('obs')}"
        files = {str(folder / name): content for name, content in files.items()}
    return runs.StoredOptions(
        file, about.env_id or about.game, options, files, about.sampled, about.opponent_names
    )


def open_zip(file: Path, env_id: str, options: Options) -> Trained:
    options = options | _own_options_of(file, env_id)
    with needs_extra("train"):
        from snake_agents.storage.sb3.fitting import from_zip
    stored = stored_options(file)
    return from_zip(file, env_id, options)._replace(samples=stored.sampled if stored else None)


def _own_options_of(file: Path, env_id: str) -> Options:
    stored = stored_options(file)
    return own_options(stored, env_id) if stored else {}


def own_options(stored: runs.StoredOptions, env_id: str) -> Options:
    """A saved policy's `obs` and `actions`. One that trained on another game is refused."""
    _check_game(stored.source, game_type(stored.env_id).name, env_id)
    return stored.usable(skip=stored.recorded.keys() - OWN_OPTIONS)


def _check_game(path: Path, trained_on: object, env_id: str) -> None:
    if trained_on != (wanted := game_type(env_id).name):
        raise checks.BadValue(
            f"{path} was trained on the {trained_on} game, and cannot play {wanted}"
        )


def _open_net(file: Path, env_id: str, options: Options) -> Opened:
    net, about = load_net(file)
    _check_game(file, about.get("game"), env_id)
    options = options | _own_options_of(file, env_id)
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
    return Trained(actor, wrappers, options, about.get("sampled")).player, options
