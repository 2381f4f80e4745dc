"""The tuned settings of each algorithm, as plain data."""

from dataclasses import dataclass, field, replace
from typing import Any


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


_GRID_PPO = PpoRecipe(
    options={"obs": "lookahead", "rewards": {"food": 0.1, "death": -3.0, "stray": 0.0}},
    steps=6_000_000,
    envs=512,
    layers=(64, 64),
    batch_size=1024,
    learning_rate=3e-3,
    rollout_steps=16,
    gae_lambda=0.85,
    entropy=(0.02, -0.01),
    gamma=(0.995, 0.999),
)
_LANES_PPO = replace(
    _GRID_PPO,
    options={"obs": "lookahead", "rewards": {"food": 0.1, "death": -2.0, "stray": -0.1}},
    entropy=(0.01, -0.003),
    gamma=(0.98, 0.995),
)
# Food shares its colour channel with walls, and is too faint a cue until every step pays for it.
_PIXELS_PPO = replace(
    _GRID_PPO,
    options={"rewards": {"food": 1.0, "death": -1.0, "approach": 0.1}},
    entropy=(0.01, 0.0),
    gamma=(0.9, 0.98),
)
_FOR_IMAGES: dict[str, Any] = {"envs": 128, "batch_size": 256, "learning_rate": 1e-3, "layers": ()}
_DQN = DqnRecipe(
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
_SAC = ReplayRecipe(
    options={"actions": "continuous", "rewards": {"food": 1.0, "kill": 1.0, "death": -5.0}},
    steps=1_200_000,
    envs=128,
    layers=(64, 64),
    batch_size=256,
    learning_rate=2e-3,
    gamma=0.98,
    return_steps=8,
)
_NEURAL = NeuralRecipe(steps=1_000_000, envs=64, layers=(32,), learning_rate=0.5, exploration=0.1)

RECIPES: dict[str, dict[str, Recipe]] = {
    "grid": {
        "ppo": _GRID_PPO,
        "dqn": replace(
            _DQN,
            options={"obs": "lookahead", "rewards": {"food": 0.1, "death": -2.0}},
            steps=4_000_000,
            return_steps=5,
            exploration=0.2,
        ),
        "neural": replace(_NEURAL, options={"rewards": {"approach": 0.1}}),
    },
    "arena": {
        "ppo": PpoRecipe(
            options={"rewards": {"food": 0.2, "kill": 0.2, "death": -2.0}},
            steps=10_000_000,
            envs=512,
            layers=(64, 64),
            batch_size=2048,
            learning_rate=3e-3,
            rollout_steps=32,
            gae_lambda=0.92,
            entropy=(0.01, 0.0),
            gamma=(0.985, 0.995),
        ),
        "dqn": _DQN,
        "sac": _SAC,
        "neural": NeuralRecipe(
            options={"rewards": {"death": -0.3}},
            steps=3_000_000,
            envs=256,
            layers=(16,),
            learning_rate=0.5,
            memory="uniform",
            exploration=1.0,
        ),
    },
    "colony": {
        "ppo": PpoRecipe(
            options={"rewards": {"food": 0.2, "lost": -0.2}},
            steps=8_000_000,
            envs=256,
            layers=(128, 64),
            batch_size=1024,
            learning_rate=3e-3,
            rollout_steps=16,
            gae_lambda=0.8,
            entropy=(0.02, 0.0),
            gamma=(0.9, 0.98),
        ),
        "dqn": replace(
            _DQN, options={"rewards": {"food": 0.2, "lost": -0.2}}, gamma=0.95, return_steps=3
        ),
        "neural": replace(_NEURAL, layers=()),
    },
    "pursuit": {
        "ppo": PpoRecipe(
            options={"rewards": {"catch": 1.0, "facing": 0.001}},
            steps=20_000_000,
            envs=512,
            layers=(64, 64),
            batch_size=2048,
            learning_rate=3e-3,
            rollout_steps=64,
            gae_lambda=0.95,
            entropy=(0.01, 0.0),
            gamma=(0.99, 0.997),
        ),
        "neural": replace(_NEURAL, options={"rewards": {"facing": 0.5}}),
    },
}
for _recipes in RECIPES.values():
    _recipes["maskable-ppo"] = _recipes["ppo"]


def recipe_for(game: Any, algo: str) -> Recipe:
    """The algorithm's recipe, adapted to a game that has the user's options."""
    recipe = RECIPES[game.name][algo]
    if recipe is _GRID_PPO and game.has_plain_lanes:
        recipe = _LANES_PPO
    if isinstance(recipe, PpoRecipe) and (game.name, game.config.obs) == ("grid", "pixels"):
        recipe = _PIXELS_PPO
    if isinstance(recipe, PpoRecipe) and game.config.obs in ("grid", "pixels"):
        recipe = replace(recipe, **_FOR_IMAGES, steps=1_000_000)
    return recipe
