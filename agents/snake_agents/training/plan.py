"""From what a user asks for to the record of a run that has yet to start."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from snake_agents.base.recipes import RECIPE_TYPES, Budget, Recipe
from snake_agents.base.registry import profile_of
from snake_env.engine import checks
from snake_env.engine.registry import find_id, make_game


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
    book, goal = profile_of(env_id).recipes, goal_of(steps, minutes)
    usual = book.options(make_game(env_id, **options))
    recipes = book.algorithms(make_game(env_id, **_merged(usual, options)), Budget(**goal))
    recipe = recipes[checks.choice("algo", algo, recipes)].changed(changes)
    options = _merged(_merged(usual, recipe.options), options)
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
        "goal": goal or {"steps": recipe.steps},
        "steps": 0,
        "seconds": 0.0,
        "curve": [],
    }
    return record, options


def goal_of(steps: int | None, minutes: float | None) -> dict[str, Any]:
    if steps is not None and minutes is not None:
        raise ValueError("give steps or minutes, not both")
    if steps is not None:
        return {"steps": checks.whole("steps", steps, 1, 2**62)}
    if minutes is not None:
        if checks.number("minutes", minutes) <= 0:
            raise ValueError(f"minutes must be above 0, not {minutes}")
        return {"seconds": 60 * float(minutes)}
    return {}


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
    changed += ["recipe"] * (recipe.changed(options.pop("recipe", {})) != recipe)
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
    """The record alone decides it, so that a run goes on as it began when the recipes change."""
    kind = RECIPE_TYPES[checks.choice("algo", record["algo"], RECIPE_TYPES)]
    settings = {key: it for key, it in record["recipe"].items() if key not in ("options", "steps")}
    return kind(**record["recipe"]).changed(settings)
