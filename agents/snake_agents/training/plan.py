"""From what a user asks for to the record of a run that has yet to start."""

import dataclasses
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gymnasium.vector import VectorEnv

from snake_agents.core.agent import Agent
from snake_agents.policies.wrappers import is_image
from snake_agents.profiles.algorithms import ALGORITHMS
from snake_agents.profiles.recipes import RECIPE_TYPES, PpoRecipe, Recipe
from snake_agents.profiles.registry import profile_of
from snake_agents.profiles.tuning import Budget, cnn_steps, for_a_cnn
from snake_agents.sources.parse import POOL_KEY, parse_agent, pool_in
from snake_agents.sources.source import AgentLike
from snake_agents.storage import runs
from snake_agents.storage.bundle import Bundle
from snake_agents.support.files import reading
from snake_agents.support.options import Options
from snake_agents.training.bundling import gather
from snake_agents.training.learner import RunConfig, new_learner
from snake_agents.training.open_start import open_start
from snake_agents.training.start import Start
from snake_agents.training.trial import as_references, files_opened_by
from snake_env.engine.game import AGENT_OPTIONS
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.registry import find_id, game_type, make_game
from snake_env.support import checks
from snake_env.user_files.packing import file_of

#: A policy soon beats the usual opponents every time, and its curve would then be flat.
RIVAL = "ppo"


class Plan(NamedTuple):
    record: runs.Record
    #: These two have the user's own objects and paths. The record names the run's copies instead.
    options: Options
    recipe: Recipe
    #: The files that the run will hold.
    held: Bundle
    start: Start | None = None


def plan_run(
    env_id: str,
    algo: str | None,
    options: Options,
    changes: Mapping[str, object],
    goal: Budget,
    self_play: bool,
    is_compared: bool = False,
    init: AgentLike | None = None,
) -> Plan:
    """Check what was asked for, and gather the run's record, options, recipe and files.

    `changes` replace settings of the recipe. An algorithm that `is_compared` with others gets the
    game's usual `obs` and `rewards`, and not those of its own recipe. `init` has the weights to
    start from.
    """
    env_id, start = find_id(env_id), None
    if init is not None:
        start = open_start(parse_agent(init, env_id), options, self_play)
        algo, options = start.algo_for(algo), start.options
    algo = "ppo" if algo is None else algo
    book = profile_of(env_id).recipes
    usual = book.options(make_game(env_id, **options), goal)
    budget = goal
    if goal.seconds is not None:
        speed = ALGORITHMS[checks.choice("algo", algo, ALGORITHMS)].relative_speed
        budget = Budget(seconds=goal.seconds * speed)
    game = make_game(env_id, **_merged(usual, options))
    recipes = book.algorithms(game, budget)
    recipe = recipes[checks.choice("algo", algo, recipes)]
    if is_image(game.observation_space) and _replaces_network(recipe, changes):
        # The recipe counts on a fixed view, after which training is many times faster.
        budget = Budget(steps=cnn_steps(goal))
        usual, recipe = book.options(game, budget), book.algorithms(game, budget)[algo]
        recipe = for_a_cnn(recipe, budget) if isinstance(recipe, PpoRecipe) else recipe
    if start:
        recipe = start.recipe_from(recipe, book.algorithms(game, Budget())[algo], changes)
    else:
        recipe = recipe.changed(changes)
    if is_compared:
        needed = {key: value for key, value in recipe.options.items() if key == "actions"}
        recipe = dataclasses.replace(recipe, options=needed)
    options = _merged(_merged(usual, recipe.options), options)
    game = make_game(env_id, **options)
    if pool_in(options.get("opponents")) and not game.outside_opponents():
        raise checks.BadValue("a pool needs a game with a seat for an opponent")
    if checks.flag("self_play", self_play):
        if game.seats == 1 or ("opponents" in options and not pool_in(options["opponents"])):
            raise checks.BadValue("self-play needs several players, and no opponents but a pool")
        if not ALGORITHMS[algo].has_self_play:
            raise checks.BadValue(f"self-play needs an algo other than {algo}")
    record: runs.Record = {
        "env_id": env_id,
        "options": game.options(),
        "algo": algo,
        "recipe": dict(vars(recipe)),
        "self_play": bool(self_play),
        "tensorboard": False,
        "seed": 0,
        "goal": goal_in_record(goal) or {"steps": recipe.steps},
        "steps": 0,
        "seconds": 0.0,
        "curve": [],
    }
    if self_play and RIVAL in profile_of(env_id).agents:
        record["rival"] = RIVAL
    if start:
        record["init"] = start.origin()
    held = _bundle(record, options, options, recipe)
    if held:
        record["bundled"] = sorted(held)
    try:
        json.dumps(record["recipe"])
    except TypeError as error:
        raise checks.BadType(f"a recipe's settings must be plain data: {error}") from None
    return Plan(record, options, recipe, held, start)


def _replaces_network(recipe: Recipe, changes: Mapping[str, object]) -> bool:
    usual = getattr(recipe, "network", None)
    return bool(usual) and isinstance(changes, Mapping) and changes.get("network", usual) != usual


def _bundle(record: runs.Record, given: Options, options: Options, recipe: Recipe) -> Bundle:
    """The files that the `given` options need, found by a trial with all the run's `options`.

    If the recipe has a user's network, a new policy makes the moves, so that its files are seen
    too.
    """
    env_id, given = record["env_id"], {key: as_references(value) for key, value in given.items()}
    network = as_references(getattr(recipe, "network", None))
    if "network" in record["recipe"]:
        record["recipe"]["network"] = network

    def new_policy(envs: VectorEnv, options: Options) -> Agent:
        anew = dataclasses.replace(recipe, network=network)  # type: ignore[call-arg]
        config = RunConfig(env_id, options, record["algo"], anew, 0, False, "cpu", 1, None)
        return new_learner(config).player(envs)

    opened = files_opened_by(env_id, options, new_policy if file_of(network) else None)
    return gather(record, given, opened)


def with_pool(env_id: str, options: Options, pool: Sequence[AgentLike] | None) -> Options:
    """The options, with a pool of these agents as the opponents."""
    if pool is None:
        return options
    if "opponents" in options or not issubclass(game_type(env_id), MultiplayerGame):
        raise checks.BadValue("a pool needs a game for several players, and no other opponents")
    return options | {"opponents": {POOL_KEY: pool_in({POOL_KEY: pool})}}


def goal_of(steps: int | None, minutes: float | None) -> Budget:
    if steps is not None and minutes is not None:
        raise checks.BadValue("give steps or minutes, not both")
    if steps is not None:
        return Budget(steps=checks.whole("steps", steps, 1, 2**62))
    if minutes is not None:
        if checks.number("minutes", minutes, high=1e9) <= 0:
            raise checks.BadValue(f"minutes must be above 0, not {minutes}")
        return Budget(seconds=60 * float(minutes))
    return Budget()


def goal_in_record(goal: Budget) -> dict[str, float]:
    return {measure: amount for measure, amount in goal._asdict().items() if amount is not None}


def recipe_of(folder: Path) -> Recipe:
    """The recipe in a run's record. It does not change when the package's recipes do."""
    record = runs.read_record(folder)
    kind = RECIPE_TYPES[checks.choice("algo", record["algo"], RECIPE_TYPES)]
    stored = record["recipe"]
    if stored.get("network"):
        stored["network"] = runs.network_of(folder)
    with reading(folder / runs.RECORD, "a run's record"):
        settings = {key: value for key, value in stored.items() if key not in ("options", "steps")}
        return kind(**stored).changed(settings)


def check_agrees(folder: Path, env_id: str, asked: Mapping[str, object], given: Options) -> None:
    """Refuse settings that differ from those with which the run in `folder` was begun.

    `asked` are arguments of `train`, with None for those that were left out.
    """
    record, given = runs.read_record(folder), dict(given)
    asked = {"env_id": find_id(env_id), **asked}
    begun = {**record, "init": record.get("init", {}).get("name")}
    changed = [key for key, value in asked.items() if value is not None and value != begun.get(key)]
    if given and not changed:
        changes = given.pop("recipe", {})
        recipe, stored = recipe_of(folder), runs.options_of(folder)
        old = make_game(env_id, **stored).options()
        new: runs.Record = {
            "env_id": record["env_id"],
            "algo": record["algo"],
            "options": make_game(env_id, **_merged(stored, given)).options(),
            "recipe": {
                key: value for key, value in vars(recipe.changed(changes)).items() if key in changes
            },
        }
        # So that files and runs compare by what they hold.
        _bundle(new, given, _merged(stored, given), recipe.changed(changes))
        changed = _changed(given, new["options"], old, record["options"])
        changed += _changed(changes, new["recipe"], vars(recipe), record["recipe"])
    if changed:
        raise checks.BadValue(f"the run was begun with another {changed[0]}, which cannot change")


def _changed(keys: Iterable[str], new: Options, in_use: Options, recorded: Options) -> list[str]:
    return [key for key in keys if new[key] not in (in_use[key], recorded.get(key, in_use[key]))]


def differences(records: Sequence[runs.Record]) -> list[Options]:
    """For each run, its `obs`, `actions` and rewards where they are not the same in all."""
    flat: list[Options] = []
    for record in records:
        own: Options = {key: record["options"].get(key) for key in AGENT_OPTIONS}
        flat.append(own)
        if isinstance(own["rewards"], dict):
            own |= {f"rewards.{event}": reward for event, reward in own.pop("rewards").items()}
    return [
        {
            key: value
            for key, value in own.items()
            if any(other.get(key, 0) != value for other in flat)
        }
        for own in flat
    ]


def _merged(usual: Options, given: Options) -> Options:
    """`given` over `usual`. Dicts of rewards are merged too, event by event."""
    merged = usual | given
    if isinstance(usual.get("rewards"), dict) and isinstance(given.get("rewards"), dict):
        merged["rewards"] = usual["rewards"] | given["rewards"]
    return merged
