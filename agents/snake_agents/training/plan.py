"""From what a user asks for to the record of a run that has yet to start."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from snake_agents.base.neural import MEMORIES
from snake_agents.base.recipes import PpoRecipe, Recipe
from snake_agents.base.registry import profile_of
from snake_env.engine import checks
from snake_env.engine.registry import find_id, make_game

_RANGES = {
    "learning_rate": (0, 100),
    "gae_lambda": (0, 1),
    "exploration": (0, 1),
    "gamma": (0, 1 - 1e-9),
    "entropy": (-10, 10),
}
_MAX_UNITS, _MAX_ROLLOUT = 4096, 2**24


def plan_run(
    env_id: str,
    algo: str,
    steps: int | None,
    minutes: float | None,
    seed: int,
    changes: Mapping[str, Any],
    self_play: bool,
    options: dict[str, Any],
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The record, and the options as the env takes them: a record only names objects."""
    env_id = find_id(env_id)
    recipes = profile_of(env_id).recipes(make_game(env_id, **options))
    recipe = _changed(recipes[checks.choice("algo", algo, recipes)], changes)
    options = _merged(recipe.options, options)
    game = make_game(env_id, **options)
    has_no_use = game.seats == 1 or algo == "neural" or "opponents" in options
    if checks.flag("self_play", self_play) and has_no_use:
        raise ValueError(
            "self-play needs several players, no opponents, and an algo other than neural"
        )
    record = {
        "env_id": env_id,
        "options": game.options(),
        "algo": algo,
        "recipe": dataclasses.asdict(recipe),
        "self_play": self_play,
        "tensorboard": False,
        "seed": checks.seed(seed),
        "goal": {"steps": recipe.steps},
        "steps": 0,
        "seconds": 0.0,
        "curve": [],
    }
    set_goal(record, steps, minutes)
    return record, options


def set_goal(record: dict[str, Any], steps: int | None, minutes: float | None) -> None:
    if steps is not None and minutes is not None:
        raise ValueError("give steps or minutes, not both")
    if steps is not None:
        record["goal"] = {"steps": checks.whole("steps", steps, 1, 2**62)}
    if minutes is not None:
        if checks.number("minutes", minutes) <= 0:
            raise ValueError(f"minutes must be above 0, not {minutes}")
        record["goal"] = {"seconds": 60 * float(minutes)}


def check_agrees(
    record: dict[str, Any],
    env_id: str,
    algo: str | None,
    seed: int | None,
    self_play: bool,
    options: dict[str, Any],
) -> None:
    """A run that is resumed keeps its settings, so any that are given again must be the same."""
    options, stored, recipe = dict(options), record["options"], recipe_of(record)
    asked = {"env_id": find_id(env_id), "algo": algo, "seed": seed, "self_play": self_play or None}
    changed = [key for key, it in asked.items() if it is not None and it != record.get(key)]
    changed += ["recipe"] * (_changed(recipe, options.pop("recipe", {})) != recipe)
    if not changed:
        usual = make_game(env_id, **stored).options()
        given = make_game(env_id, **_merged(stored, options)).options()
        changed = [key for key in options if given[key] != usual[key]]
    if changed:
        raise ValueError(f"the run was begun with another {changed[0]}, which cannot change")


def _merged(usual: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    rewards = given.get("rewards", {})
    merged = usual.get("rewards", {}) | rewards if isinstance(rewards, dict) else rewards
    return usual | given | {"rewards": merged}


def recipe_of(record: dict[str, Any]) -> Recipe:
    recipes = profile_of(record["env_id"]).recipes(make_game(record["env_id"]))
    settings = {key: it for key, it in record["recipe"].items() if key not in ("options", "steps")}
    return _changed(recipes[checks.choice("algo", record["algo"], recipes)], settings)


def _changed(recipe: Recipe, changes: Mapping[str, Any]) -> Recipe:
    usual = {key: it for key, it in vars(recipe).items() if key not in ("options", "steps")}
    if not isinstance(changes, Mapping):
        raise TypeError(f"recipe must be a dict of settings, not {changes!r}")
    checks.known_options("the recipe", changes, usual)
    checked = {name: _setting(name, value, usual[name]) for name, value in changes.items()}
    recipe = dataclasses.replace(recipe, **checked)
    if isinstance(recipe, PpoRecipe):
        rollout = recipe.envs * recipe.rollout_steps
        checks.whole("envs * rollout_steps", rollout, 2, _MAX_ROLLOUT)
        checks.whole("envs", recipe.envs, 2)
        if recipe.batch_size % recipe.envs or rollout % recipe.batch_size:
            raise ValueError(
                f"batch_size, {recipe.batch_size}, must be a multiple of envs, {recipe.envs}, "
                f"and divide envs * rollout_steps, {rollout}"
            )
    return recipe


def _setting(name: str, value: Any, usual: Any) -> Any:
    several = value if isinstance(value, list | tuple) else [value]
    if name == "layers":
        return tuple(checks.whole(name, size, 1, _MAX_UNITS) for size in several)
    if name == "memory":
        return checks.choice(name, "none" if value is None else value, MEMORIES)
    if isinstance(usual, int):
        return checks.whole(name, value, 1)
    if isinstance(usual, tuple):  # first and last; one number stays as it is
        if len(several) not in (1, 2):
            raise ValueError(f"{name} must be one number, or the first and the last")
        return tuple(checks.number(name, it, *_RANGES[name]) for it in (several[0], several[-1]))
    return checks.number(name, value, *_RANGES[name])
