"""Which recipe a game and a budget get, and the recipes that suit any game."""

import dataclasses
import math
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

from snake_agents.policies.wrappers import is_image
from snake_agents.profiles.algorithms import ALGORITHMS
from snake_agents.profiles.recipes import (
    DqnRecipe,
    NeuralRecipe,
    OnPolicyRecipe,
    PpoRecipe,
    QrDqnRecipe,
    Recipe,
    RecurrentPpoRecipe,
    SacRecipe,
    envs_for,
)
from snake_env.engine.game import Game
from snake_env.support import checks

#: The budget that the shortest recipes are tuned for.
_SHORT = 200_000
#: Roughly how long an evolution of the usual length takes.
_EVOLUTION_SECONDS = 80
_POWERS_OF_TWO = ("envs", "rollout_steps", "batch_size")
Tuned = TypeVar("Tuned", bound=Recipe)


class Budget(NamedTuple):
    """How long the user asked to train: in steps, in seconds, or neither."""

    steps: int | None = None
    seconds: float | None = None

    def in_steps(self, usual: int, per_second: float) -> int:
        """The budget as steps. `per_second` is fixed, so that every machine gets one recipe."""
        if self.seconds is not None:
            return math.ceil(self.seconds * per_second)
        return self.steps or usual


def between(steps: int, *recipes: Tuned) -> Tuned:
    """Interpolate the recipe for `steps` from those tuned for other budgets, the shortest first."""
    later = [place for place, recipe in enumerate(recipes) if recipe.steps > steps]
    if not later or later[0] == 0:
        return replace(recipes[0 if later else -1], steps=steps)
    short, long = recipes[later[0] - 1 : later[0] + 1]
    share = math.log(steps / short.steps) / math.log(long.steps / short.steps)

    def blend(name: str, one: Any, other: Any) -> object:
        if one == other or name == "layers" or isinstance(one, bool):
            return one if share < 0.5 else other
        if isinstance(one, tuple):
            return tuple(blend(name, *pair) for pair in zip(one, other, strict=True))
        if name == "gamma":
            return round(1 - (1 - one) * ((1 - other) / (1 - one)) ** share, 5)
        if isinstance(one, float):
            return round(one + (other - one) * share, 6)
        size = one * (other / one) ** share
        return 2 ** round(math.log2(size)) if name in _POWERS_OF_TWO else round(size)

    blended = {name: blend(name, value, getattr(long, name)) for name, value in vars(short).items()}
    return type(short)(**blended | {"steps": steps})  # type: ignore[arg-type]


def dqn_for(budget: Budget, usual: DqnRecipe, per_second: float, **short: Any) -> DqnRecipe:
    """`usual`, fitted to the budget. A short one gets a short horizon, and what `short` says."""
    small: dict[str, Any] = {"envs": 32, "batch_size": 128, "target_interval": 1000}
    small |= {"steps": _SHORT, "return_steps": 1, "gamma": min(usual.gamma, 0.95)}
    return between(budget.in_steps(usual.steps, per_second), replace(usual, **small | short), usual)


def cnn_steps(budget: Budget) -> int:
    """The budget as steps of a CNN, which is some twenty times slower than a dense net."""
    return budget.in_steps(1_000_000, 15_000)


def for_a_cnn(ppo: PpoRecipe, budget: Budget) -> PpoRecipe:
    """`ppo` for a CNN, which replaces the hidden layers."""
    steps = cnn_steps(budget)
    sizes: dict[str, Any] = {"envs": envs_for(steps, 8000, 128), "batch_size": 256, "epochs": 1}
    return replace(ppo, steps=steps, layers=(), learning_rate=1e-3, rollout_steps=16, **sizes)


DQN = DqnRecipe(
    steps=2_500_000,
    envs=256,
    layers=(128, 64),
    batch_size=512,
    learning_rate=1e-3,
    gamma=0.98,
    return_steps=8,
    exploration=0.5,
)
SAC = SacRecipe(
    options={"actions": "continuous"},
    steps=1_200_000,
    envs=128,
    layers=(64, 64),
    batch_size=256,
    learning_rate=2e-3,
    gamma=0.98,
    return_steps=8,
)
NEURAL = NeuralRecipe(steps=1_000_000, envs=64, layers=(32,), learning_rate=0.5, exploration=0.1)
EVOLVED = NeuralRecipe(
    steps=80_000_000, envs=256, layers=(16,), learning_rate=0.3, exploration=0.0, mutation=0.3
)


def neural_for(budget: Budget, by_rule: NeuralRecipe, evolved: NeuralRecipe) -> NeuralRecipe:
    """Evolution goes further than the net's own rule, but needs many more steps to start."""
    steps = budget.in_steps(evolved.steps, evolved.steps / _EVOLUTION_SECONDS)
    return evolved if steps >= evolved.steps // 8 else by_rule


def with_relatives(game: Game, budget: Budget, recipes: dict[str, Recipe]) -> dict[str, Recipe]:
    """`recipes`, with those that follow from PPO's and DQN's where the game gives none."""
    ppo = _ppo_in(recipes)
    if is_image(game.observation_space) and not ppo.network:
        recipes = recipes | {"ppo": for_a_cnn(ppo, budget)}
    complete = {}
    for name, algorithm in ALGORITHMS.items():
        recipe = recipes.get(name)
        if recipe is None and algorithm.derive_recipe:
            recipe = pkgutil.resolve_name(algorithm.derive_recipe)(recipes, budget)
        if recipe:
            complete[name] = recipe
    return complete


def _ppo_in(recipes: Mapping[str, Recipe]) -> PpoRecipe:
    ppo = recipes["ppo"]
    assert isinstance(ppo, PpoRecipe)
    return ppo


def same_as_ppo(recipes: Mapping[str, Recipe], budget: Budget) -> Recipe:
    return recipes["ppo"]


def recurrent_ppo(recipes: Mapping[str, Recipe], budget: Budget) -> Recipe:
    """PPO's settings, so that the two compare. Policy and value each read an LSTM of their own."""
    return replace(RecurrentPpoRecipe(**vars(_ppo_in(recipes))), shared=False)


def a2c(recipes: Mapping[str, Recipe], budget: Budget) -> Recipe:
    ppo = _with_shorter_horizon(_ppo_in(recipes))
    steps = budget.in_steps(min(ppo.steps // 2, 5_000_000), 60_000)
    sizes = {"steps": steps, "envs": envs_for(steps, 20_000, 256), "rollout_steps": 8}
    rates = {"learning_rate": min(ppo.learning_rate, 2e-3), "entropy": (0.03, 0.0)}
    return _recast(ppo, OnPolicyRecipe, sizes | rates)


def _with_shorter_horizon(ppo: PpoRecipe) -> PpoRecipe:
    """`ppo` with less discount, for algorithms that make too few updates for a long horizon."""
    gamma = min(ppo.gamma[0], 0.93), min(ppo.gamma[1], 0.98)
    return replace(ppo, gamma=gamma, shared=False, value_weight=0.5, gae_lambda=0.85)


def qr_dqn(recipes: Mapping[str, Recipe], budget: Budget) -> Recipe | None:
    if not isinstance(dqn := recipes.get("dqn"), DqnRecipe):
        return None
    steps = budget.in_steps(dqn.steps // 2, 30_000)
    envs = envs_for(steps, 4000, 256)
    sizes = {"envs": envs, "batch_size": max(2 * envs, 128), "target_interval": 16 * envs}
    horizon = {"return_steps": 1, "gamma": min(dqn.gamma, 0.95)}
    return _recast(dqn, QrDqnRecipe, {"steps": steps, **sizes, **horizon})


def _recast(recipe: Recipe, kind: type[Recipe], changes: Mapping[str, Any]) -> Recipe:
    """Copy the shared settings to another kind of recipe. SB3 trains it, so SOAP is left out."""
    names = {setting.name for setting in dataclasses.fields(kind)} - {"soap_scale"}
    kept = {name: value for name, value in vars(recipe).items() if name in names}
    return kind(**{**kept, **changes})


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """A game's recipes for their usual budgets. Calling it fits them to another budget."""

    ppo: PpoRecipe
    #: What changes for a short budget, besides few envs, small batches and several epochs.
    short_ppo: Mapping[str, Any] = field(default_factory=dict)
    dqn: DqnRecipe | None = None
    #: Steps a second, roughly, for a budget in seconds.
    ppo_speed: float
    dqn_speed: float = 100_000
    #: By algorithm, the recipes that are the same for every budget.
    fixed: Mapping[str, Recipe]

    def __call__(self, game: Game, budget: Budget) -> dict[str, Recipe]:
        small = replace(self.ppo, steps=_SHORT, envs=16, rollout_steps=32, batch_size=128, epochs=4)
        steps = budget.in_steps(self.ppo.steps, self.ppo_speed)
        recipes = {"ppo": between(steps, replace(small, **self.short_ppo), self.ppo), **self.fixed}
        if self.dqn:
            recipes["dqn"] = dqn_for(budget, self.dqn, self.dqn_speed)
        return with_relatives(game, budget, recipes)


# Its nets stay apart: with rewards of an unknown size, the value could swamp the policy.
_GENERAL_PPO = PpoRecipe(
    steps=2_000_000,
    envs=128,
    layers=(64, 64),
    batch_size=512,
    learning_rate=2e-3,
    rollout_steps=32,
    gae_lambda=0.9,
    entropy=(0.01, 0.0),
    gamma=(0.95, 0.99),
)
_GENERAL = Tuning(ppo=_GENERAL_PPO, ppo_speed=200_000, dqn=DQN, fixed={"neural": NEURAL})


def _no_curriculum(game: Game, sides: Sequence[int]) -> list[dict[str, Any]]:
    raise checks.BadValue(f"the {game.name} game has no curriculum")


@dataclass(frozen=True)
class RecipeBook:
    """How one game is trained, for its `GameProfile`. The defaults suit any game, untuned."""

    #: From the game with the user's options, and the budget, to the usual `obs` and `rewards`.
    options: Callable[[Game, Budget], dict[str, Any]] = lambda game, budget: {}
    #: From the game as it will be trained on, and the budget, to each algorithm's recipe.
    algorithms: Callable[[Game, Budget], Mapping[str, Recipe]] = _GENERAL
    #: From the game and a recipe's `curriculum`, to the options that each of its stages sets.
    stages: Callable[[Game, Sequence[int]], list[dict[str, Any]]] = _no_curriculum
