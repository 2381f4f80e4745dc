"""The tuned settings of each algorithm, as plain data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from snake_env.engine.game import Game


@dataclass(frozen=True, kw_only=True)
class Recipe:
    #: The agent's side of the game: `obs`, `actions`, `rewards`.
    options: dict[str, Any] = field(default_factory=dict)
    steps: int
    envs: int
    #: The hidden ones.
    layers: tuple[int, ...]
    #: Falls in a line to 0.
    learning_rate: float


@dataclass(frozen=True, kw_only=True)
class PpoRecipe(Recipe):
    batch_size: int
    rollout_steps: int
    epochs: int = 1
    gae_lambda: float
    #: First and last. Ending below 0 makes the policy as deterministic as it is when evaluated.
    entropy: tuple[float, float]
    #: First and last. The horizon, 1 / (1 - gamma), grows by equal factors between them.
    gamma: tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class ReplayRecipe(Recipe):
    batch_size: int
    gamma: float
    return_steps: int
    buffer_size: int = 500_000


@dataclass(frozen=True, kw_only=True)
class DqnRecipe(ReplayRecipe):
    target_interval: int = 30_000
    #: The share of random moves at first. It reaches 0 a quarter of the way through.
    exploration: float


@dataclass(frozen=True, kw_only=True)
class NeuralRecipe(Recipe):
    memory: str = "halving"
    #: The share of random moves at first. It falls in a line to 0.
    exploration: float


#: From a game with the user's options to the recipe of each algorithm.
RecipeBook = Callable[[Game], Mapping[str, Recipe]]

_FOR_IMAGES: dict[str, Any] = {"envs": 128, "batch_size": 256, "learning_rate": 1e-3, "layers": ()}
DQN = DqnRecipe(
    options={"rewards": {"food": 0.2, "kill": 0.2, "death": -1.0}},
    steps=2_500_000,
    envs=256,
    layers=(128, 64),
    batch_size=512,
    learning_rate=1e-3,
    gamma=0.98,
    return_steps=8,
    exploration=0.5,
)
SAC = ReplayRecipe(
    options={"actions": "continuous", "rewards": {"food": 1.0, "kill": 1.0, "death": -5.0}},
    steps=1_200_000,
    envs=128,
    layers=(64, 64),
    batch_size=256,
    learning_rate=2e-3,
    gamma=0.98,
    return_steps=8,
)
NEURAL = NeuralRecipe(steps=1_000_000, envs=64, layers=(32,), learning_rate=0.5, exploration=0.1)


def general_recipes(game: Game) -> dict[str, Recipe]:
    ppo = PpoRecipe(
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
    return with_ppo(game, {"ppo": ppo, "dqn": replace(DQN, options={}), "neural": NEURAL})


def with_ppo(game: Game, recipes: dict[str, Recipe]) -> dict[str, Recipe]:
    ppo = recipes["ppo"]
    if len(game.observation_space.shape or ()) == 3:
        ppo = replace(ppo, **_FOR_IMAGES, steps=1_000_000)
    return recipes | {"ppo": ppo, "maskable-ppo": ppo}
