"""The settings of each algorithm, as plain data, and the recipes that suit any game."""

import dataclasses
import math
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, TypeVar

from snake_agents.general.neural import MEMORIES
from snake_agents.policies.wrappers import is_image
from snake_agents.profiles.algorithms import ALGORITHMS
from snake_env.engine.game import Game
from snake_env.support import checks

_MAX_UNITS, _MAX_ROLLOUT = 4096, 2**24
#: The budget that the shortest recipes are tuned for.
_SHORT = 200_000
#: Roughly how long an evolution of the usual length takes.
_EVOLUTION_SECONDS = 80
_POWERS_OF_TWO = ("envs", "rollout_steps", "batch_size")
#: By a recipe's name for it, the class in `torch.nn`.
ACTIVATIONS = {
    name.lower(): name
    for name in ("ReLU", "Tanh", "ELU", "GELU", "LeakyReLU", "Mish", "SELU", "SiLU", "Sigmoid")
}
#: By SB3's name for a setting, ours.
_SB3_NAMES = {
    "activation_fn": "activation",
    "ent_coef": "entropy",
    "exploration_final_eps": "final_exploration",
    "exploration_initial_eps": "exploration",
    "n_envs": "envs",
    "n_epochs": "epochs",
    "n_steps": "rollout_steps or return_steps",
    "net_arch": "layers",
    "target_update_interval": "target_interval",
    "vf_coef": "value_weight",
}
Check = Callable[[str, Any], object]
Tuned = TypeVar("Tuned", bound="Recipe")


def _setting(check: Check, default: object = dataclasses.MISSING) -> Any:
    """A field that users can set. `check` takes its name and their value, and returns the value."""
    return field(default=default, metadata={"check": check})


def _whole(high: float = checks.LARGEST, low: int = 1) -> Check:
    return lambda name, value: checks.whole(name, value, low, high)


def _number(low: float, high: float) -> Check:
    return lambda name, value: checks.number(name, value, low, high)


def _or_none(check: Check) -> Check:
    return lambda name, value: None if value is None else check(name, value)


def _positive(name: str, value: object) -> float:
    if (number := checks.number(name, value, 0)) == 0:
        raise checks.BadValue(f"{name} must be above 0")
    return number


def _listed(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _sizes(name: str, value: object) -> tuple[int, ...]:
    return tuple(checks.whole(name, size, 1, _MAX_UNITS) for size in _listed(value))


def _sides(name: str, value: object) -> tuple[int, ...]:
    return tuple(checks.whole(name, side, 1) for side in _listed(() if value is None else value))


def _first_and_last(low: float, high: float) -> Check:
    def check(name: str, value: object) -> tuple[float, ...]:
        ends = _listed(value)
        if len(ends) not in (1, 2):
            raise checks.BadValue(f"{name} must be one number, or the first and the last")
        return tuple(checks.number(name, end, low, high) for end in (ends[0], ends[-1]))

    return check


def _activation(name: str, value: object) -> str:
    return checks.choice(name, value, ACTIVATIONS)


def _memory(name: str, value: object) -> str:
    return checks.choice(name, "none" if value is None else value, MEMORIES)


def _network(name: str, value: object) -> object:
    if not isinstance(value, str | type | None):
        raise checks.BadType(
            f"{name} must be a class or a reference such as mine.py:Net, not {value!r}"
        )
    return value


def _keywords(name: str, value: object) -> object:
    if not isinstance(value, dict | None):
        raise checks.BadType(f"{name} must be a dict of the network's arguments, not {value!r}")
    return value


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """An algorithm's settings. A new field needs a default that leaves older runs as they were."""

    #: What this algorithm needs in place of its game's usual `obs`, `actions` or `rewards`.
    options: dict[str, Any] = field(default_factory=dict)
    #: How long it trains if no budget is given.
    steps: int
    envs: int = _setting(_whole())
    #: The sizes of the hidden layers.
    layers: tuple[int, ...] = _setting(_sizes)
    #: It decays linearly to 0.
    learning_rate: float = _setting(_number(0, 100))

    def changed(self, changes: Mapping[str, object]) -> Self:
        """Return a copy with a user's settings, after checking them."""
        if not isinstance(changes, Mapping):
            raise checks.BadType(f"recipe must be a dict of settings, not {changes!r}")
        settings = [setting for setting in dataclasses.fields(self) if setting.metadata]
        known = {setting.name: setting.metadata["check"] for setting in settings}
        for name in changes.keys() & _SB3_NAMES.keys():
            if ours := known.keys() & _SB3_NAMES[name].split(" or "):
                raise checks.BadValue(f"in a recipe, SB3's {name} is called {ours.pop()}")
        checks.known_options("the recipe", changes, known)
        checked = {name: known[name](name, value) for name, value in changes.items()}
        if checked.get("network", network := getattr(self, "network", None)) != network:
            checked.setdefault("network_options", None)  # those were the other network's
        return replace(self, **checked)

    def for_trained_weights(self, longest: Self) -> Self:
        """A copy for a net that plays well already, which the usual settings would first undo.

        `longest` is the recipe for the usual budget, which looks as far ahead as such a net does.
        """
        return self


@dataclass(frozen=True, kw_only=True)
class Sb3Recipe(Recipe):
    #: An SB3 features extractor, before the layers: a class, or a reference to one.
    network: str | type | None = _setting(_network, None)
    network_options: dict[str, Any] | None = _setting(_keywords, None)
    activation: str = _setting(_activation, "relu")
    #: How many of the latest observations the policy sees, through `VecFrameStack`.
    frames: int = _setting(_whole(64), 1)
    #: Whether `VecNormalize` scales the rewards, and observations that are not images.
    normalize: bool = _setting(checks.flag, False)
    #: If not 0, a dense net under PPO or DQN learns by SOAP, at this many times the learning rate.
    soap_scale: float = _setting(_number(0, 100), 0.0)
    #: The share of the run over which the learning rate rises from 0.
    warm_up: float = _setting(_number(0, 1), 0.0)
    #: If not, the learning rate stays as it is.
    decay: bool = _setting(checks.flag, True)
    #: The sides of smaller boards that it trains on too. They join in turn, and its own last.
    curriculum: tuple[int, ...] = _setting(_sides, ())


@dataclass(frozen=True, kw_only=True)
class OnPolicyRecipe(Sb3Recipe):
    rollout_steps: int = _setting(_whole())
    gae_lambda: float = _setting(_number(0, 1))
    #: The first and last entropy bonus. Ending below 0 makes the policy nearly deterministic.
    entropy: tuple[float, float] = _setting(_first_and_last(-10, 10))
    #: The first and last discount. The horizon, 1 / (1 - gamma), grows geometrically between them.
    gamma: tuple[float, float] = _setting(_first_and_last(0, 1 - 1e-9))
    #: What the value's error counts for in the loss: SB3's `vf_coef`.
    value_weight: float = _setting(_number(0, 1000), 0.5)
    #: Whether the policy and the value use the same hidden layers.
    shared: bool = _setting(checks.flag, False)
    #: The share of the run, before its warm-up, in which only the value learns.
    value_first: float = _setting(_number(0, 1), 0.0)
    max_grad_norm: float = _setting(_positive, 0.5)
    normalize_advantage: bool = _setting(checks.flag, True)

    def for_trained_weights(self, longest: Self) -> Self:
        return replace(
            self,
            learning_rate=round(self.learning_rate / 3, 9),
            entropy=(max(longest.entropy[1], 0.0), longest.entropy[1]),
            gamma=(longest.gamma[1], longest.gamma[1]),
            gae_lambda=longest.gae_lambda,
            value_weight=longest.value_weight,
            shared=False,
            curriculum=(),
            value_first=0.1,
            warm_up=0.1,
        )

    def __post_init__(self) -> None:
        checks.whole("envs * rollout_steps", self.envs * self.rollout_steps, 2, _MAX_ROLLOUT)
        if self.value_first and self.shared:
            raise checks.BadValue("value_first needs shared=False, or the policy would change too")


@dataclass(frozen=True, kw_only=True)
class PpoRecipe(OnPolicyRecipe):
    batch_size: int = _setting(_whole(low=2))
    epochs: int = _setting(_whole(), 1)
    clip_range: float = _setting(_positive, 0.2)
    clip_range_vf: float | None = _setting(_or_none(_positive), None)
    target_kl: float | None = _setting(_or_none(_positive), None)

    def for_trained_weights(self, longest: Self) -> Self:
        # A short run's many small updates are mostly noise, which a good policy can only lose by.
        envs = max(self.envs, envs_for(self.steps, 1500, 128))
        batch_size = min(longest.batch_size, envs * self.rollout_steps)
        gentler = super().for_trained_weights(longest)
        return replace(gentler, envs=envs, batch_size=batch_size, epochs=longest.epochs)


@dataclass(frozen=True, kw_only=True)
class RecurrentPpoRecipe(PpoRecipe):
    lstm_size: int = _setting(_whole(_MAX_UNITS), 64)


@dataclass(frozen=True, kw_only=True)
class ReplayRecipe(Sb3Recipe):
    batch_size: int = _setting(_whole())
    gamma: float = _setting(_number(0, 1 - 1e-9))
    return_steps: int = _setting(_whole())
    buffer_size: int = _setting(_whole(), 500_000)
    #: The random steps before the first update. With None, as many as make eight batches.
    learning_starts: int | None = _setting(_or_none(_whole(low=0)), None)
    #: After this many steps of every env come `gradient_steps` updates.
    train_freq: int = _setting(_whole(), 1)
    gradient_steps: int = _setting(_whole(), 1)
    #: How far a target net moves toward the net, each time that it does.
    tau: float = _setting(_number(0, 1), 1.0)

    def for_trained_weights(self, longest: Self) -> Self:
        return replace(self, learning_rate=round(self.learning_rate / 10, 9), warm_up=0.3)


@dataclass(frozen=True, kw_only=True)
class SacRecipe(ReplayRecipe):
    tau: float = _setting(_number(0, 1), 0.02)
    #: A fixed entropy bonus. With None it is learnt, toward `target_entropy`.
    entropy: float | None = _setting(_or_none(_number(0, 100)), None)
    #: With None, minus the size of an action.
    target_entropy: float | None = _setting(_or_none(checks.number), None)


@dataclass(frozen=True, kw_only=True)
class DqnRecipe(ReplayRecipe):
    target_interval: int = _setting(_whole(), 30_000)
    #: The share of random moves at first, and from `exploration_fraction` of the run on.
    exploration: float = _setting(_number(0, 1))
    final_exploration: float = _setting(_number(0, 1), 0.0)
    exploration_fraction: float = _setting(_positive, 0.25)
    max_grad_norm: float | None = _setting(_or_none(_positive), None)

    def for_trained_weights(self, longest: Self) -> Self:
        return replace(
            super().for_trained_weights(longest), exploration=min(self.exploration, 0.01)
        )


@dataclass(frozen=True, kw_only=True)
class QrDqnRecipe(DqnRecipe):
    quantiles: int = _setting(_whole(1024), 8)


@dataclass(frozen=True, kw_only=True)
class NeuralRecipe(Recipe):
    memory: str = _setting(_memory, "halving")
    #: The share of random moves at first. It decays linearly to 0.
    exploration: float = _setting(_number(0, 1))
    #: If not 0, the weights are evolved, by mutations with this standard deviation.
    mutation: float = _setting(_number(0, 100), 0.0)

    def __post_init__(self) -> None:
        if self.mutation and self.envs % 2:
            raise checks.BadValue(f"evolution plays nets in pairs, so envs cannot be {self.envs}")
        if self.mutation and (self.exploration or self.memory != "halving"):
            raise checks.BadValue(
                "memory and exploration are for the net's own rule, and this recipe evolves its "
                "weights; give a shorter budget, or recipe.mutation=0"
            )


class Budget(NamedTuple):
    """How long the user asked to train: in steps, in seconds, or neither."""

    steps: int | None = None
    seconds: float | None = None

    def in_steps(self, usual: int, per_second: float) -> int:
        """The budget as steps. `per_second` is fixed, so that every machine gets one recipe."""
        if self.seconds is not None:
            return math.ceil(self.seconds * per_second)
        return self.steps or usual


def envs_for(steps: int, updates: int, most: int) -> int:
    """The power of two, from 16 to `most`, with which each env takes about `updates` steps."""
    return min(max(2 ** round(math.log2(max(steps / updates, 1))), 16), most)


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


RECIPE_TYPES: dict[str, type[Recipe]] = {
    name: pkgutil.resolve_name(algorithm.recipe) for name, algorithm in ALGORITHMS.items()
}
