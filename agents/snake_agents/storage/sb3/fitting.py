"""Fits a Stable-Baselines3 model, live or saved, to a game."""

import functools
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path

from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import BasePolicy

from snake_agents.policies.trained import Trained
from snake_agents.policies.wrappers import (
    Normalize,
    Stack,
    Wrappers,
    wrapped_space,
    wrappers_between,
)
from snake_agents.storage.sb3 import vec_wrappers
from snake_agents.storage.sb3.actor import Sb3Actor
from snake_agents.storage.sb3.dense import quickest_actor
from snake_agents.storage.sb3.sizes import fitted_policy, with_sides_of
from snake_agents.storage.sb3.zips import load_model
from snake_agents.support.options import Options
from snake_env.engine.game import Game
from snake_env.engine.registry import game_type, make_game
from snake_env.support import checks

#: Takes a game's observation space. Returns each chain of wrappers that turns it into the model's.
WrapperFinder = Callable[[spaces.Space], list[Wrappers]]


def from_zip(path: Path, env_id: str, options: Options) -> Trained:
    saved = load_model(path)
    seen = saved.policy.observation_space
    if saved.wrappers is not None:
        return _fit(saved.policy, _through(saved.wrappers, seen), env_id, options)
    normalize = None
    # The statistics in a folder may be another model's.
    if saved.was_normalized is not False:
        if file := vec_wrappers.statistics_beside(path):
            normalize = vec_wrappers.read_statistics(file)
        elif saved.was_normalized:
            raise checks.BadValue(
                f"{path} trained under VecNormalize, and its statistics are missing; save them "
                f"beside it with model.get_vec_normalize_env().save({vec_wrappers.STATISTICS!r})"
            )
    find_wrappers = functools.partial(wrappers_between, outer=seen, normalize=normalize)
    return _fit(saved.policy, find_wrappers, env_id, options)


def with_quickest_actor(trained: Trained) -> Trained:
    """The result of `from_zip` with the quickest actor, which can play but not be exported."""
    assert isinstance(trained.actor, Sb3Actor)
    return trained._replace(actor=quickest_actor(trained.actor.policy))


def from_model(model: BaseAlgorithm, env_id: str, options: Options) -> Trained:
    env, seen = model.get_env(), model.observation_space
    wrappers = () if env is None else vec_wrappers.wrappers_of(env)
    _check_statistics(model, wrappers)
    if env is None:
        find_wrappers = functools.partial(wrappers_between, outer=seen, normalize=None)
        return _fit(model, find_wrappers, env_id, options)
    if isinstance(game := game_of(model), game_type(env_id)):
        options = {key: getattr(game.config, key) for key in ("obs", "actions")} | options
    return _fit(model, _through(wrappers, seen), env_id, options)


def game_of(model: BaseAlgorithm) -> Game | None:
    """The game in a model's env, unless that is in another process or is none of ours."""
    if (env := model.get_env()) is None:
        return None
    *_, innermost = vec_wrappers.layers_of(env)
    return getattr(getattr(innermost, "batch", None), "game", None)


def env_id_of(model: BaseAlgorithm) -> str | None:
    """The ID under which the env of `game_of` was made."""
    env = model.get_env()
    specs = (vars(layer).get("spec") for layer in (vec_wrappers.layers_of(env) if env else ()))
    return next((spec.id for spec in specs if spec), None)


def _check_statistics(model: BaseAlgorithm, wrappers: Wrappers) -> None:
    seen, raw = (getattr(model, name) for name in (vec_wrappers.LAST_SEEN, vec_wrappers.LAST_RAW))
    is_on_policy = hasattr(model, "gae_lambda")
    if model.get_vec_normalize_env() is None:
        lacks = vec_wrappers.was_normalized(seen, raw, model.observation_space, is_on_policy)
    else:  # one that has seen nothing was made anew, where it should have been loaded
        is_new = any(
            isinstance(wrapper, Normalize) and wrapper.statistics.count < 1 for wrapper in wrappers
        )
        lacks = is_new and model.num_timesteps > 0
    if lacks:
        raise checks.BadValue(
            "the model trained under VecNormalize, and its statistics are missing; load it with "
            f"env=VecNormalize.load({vec_wrappers.STATISTICS!r}, envs), or pass the zip's path"
        )


def _through(wrappers: Wrappers, seen: spaces.Space) -> WrapperFinder:
    return lambda space: [wrappers] if wrapped_space(space, wrappers) == seen else []


def _fit(
    model: BaseAlgorithm | BasePolicy, find_wrappers: WrapperFinder, env_id: str, options: Options
) -> Trained:
    """Find the `obs`, `actions` and wrappers that give the model's spaces, or refuse it."""
    stacked: list[Trained] = []
    for is_resized in (False, True):
        for trained in _fits(model, find_wrappers, env_id, options, is_resized):
            if not any(isinstance(wrapper, Stack) for wrapper in trained.wrappers):
                return trained
            stacked.append(trained)
        if stacked:
            break
    if len(stacked) == 1:
        return stacked[0]
    if stacked:
        names = " or ".join(dict.fromkeys(str(candidate.options["obs"]) for candidate in stacked))
        raise checks.BadValue(
            f"the model stacked frames of {names}, and does not say how; give obs, "
            "or pass the model with its env"
        )
    tried = ", ".join(dict.fromkeys(str(choice["obs"]) for choice in _choices(env_id, options)))
    raise checks.BadValue(
        f"the model takes {model.observation_space} and gives {model.action_space}; "
        f"{env_id} with these options has no such spaces (obs: {tried})"
    )


def _fits(
    model: BaseAlgorithm | BasePolicy,
    find_wrappers: WrapperFinder,
    env_id: str,
    options: Options,
    is_resized: bool,
) -> Iterator[Trained]:
    """Every way to fit the model. With `is_resized`, it may have seen images of another size."""
    policy = model if isinstance(model, BasePolicy) else model.policy
    for fitted in _choices(env_id, options):
        game = make_game(env_id, **fitted)
        space = game.observation_space
        trained_space = with_sides_of(space, model.observation_space) if is_resized else space
        if trained_space is None or game.action_space != model.action_space:
            continue
        for wrappers in find_wrappers(trained_space):
            seen = wrapped_space(space, wrappers)
            if seen is not None and (playing := fitted_policy(policy, game, seen)):
                yield Trained(Sb3Actor(model if playing is policy else playing), wrappers, fitted)


def _choices(env_id: str, options: Options) -> Iterator[Options]:
    kind = game_type(env_id)
    observations = [options["obs"]] if "obs" in options else kind.observations
    modes = [options["actions"]] if "actions" in options else kind.action_modes
    for obs, actions in itertools.product(observations, modes):
        yield options | {"obs": obs, "actions": actions}
