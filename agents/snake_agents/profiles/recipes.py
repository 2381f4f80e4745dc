"""The settings of each algorithm, as plain data with the checks of users' changes."""

import dataclasses
import math
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from snake_agents.general.neural import MEMORIES
from snake_agents.profiles.algorithms import ALGORITHMS
from snake_env.support import checks

_MAX_UNITS, _MAX_ROLLOUT = 4096, 2**24
#: In so many steps, a good policy wins back what its first updates cost it.
_STEPS_TO_RECOVER = 1_000_000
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


def envs_for(steps: int, updates: int, most: int) -> int:
    """The power of two, from 16 to `most`, with which each env takes about `updates` steps."""
    return min(max(2 ** round(math.log2(max(steps / updates, 1))), 16), most)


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
        # A short run has no time to mend what large steps break, and SOAP's steps are the largest.
        share = min(self.steps / _STEPS_TO_RECOVER, 1)
        return replace(
            self,
            learning_rate=round(share * self.learning_rate / 3, 9),
            soap_scale=self.soap_scale if share == 1 else 0.0,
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


RECIPE_TYPES: dict[str, type[Recipe]] = {
    name: pkgutil.resolve_name(algorithm.recipe) for name, algorithm in ALGORITHMS.items()
}
