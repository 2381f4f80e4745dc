"""The tuned settings of each algorithm."""

from dataclasses import replace

from snake_agents.profiles.recipes import NeuralRecipe, PpoRecipe, Recipe
from snake_agents.profiles.tuning import DQN, EVOLVED, SAC, Budget, RecipeBook, Tuning, neural_for
from snake_env.engine.game import Game

_PPO = PpoRecipe(
    steps=10_000_000,
    envs=512,
    layers=(64, 64),
    shared=True,
    batch_size=2048,
    learning_rate=3e-3,
    soap_scale=2.0,
    rollout_steps=32,
    gae_lambda=0.9,
    entropy=(0.01, 0.0),
    gamma=(0.98, 0.995),
    value_weight=3.0,
)
_NEURAL = NeuralRecipe(
    options={"rewards": {"food": 1.0, "kill": 1.0, "death": -0.3}},
    steps=3_000_000,
    envs=256,
    layers=(16,),
    learning_rate=0.5,
    memory="uniform",
    exploration=1.0,
)
#: A death costs nothing, or the nets that only circle would win the first generations.
_EVOLVED = replace(
    EVOLVED,
    options={"rewards": {"food": 1.0, "kill": 0.0, "death": 0.0}},
    steps=45_000_000,
    envs=128,
    layers=(8,),
    learning_rate=0.5,
    mutation=0.6,
)
_TUNING = Tuning(
    ppo=_PPO,
    ppo_speed=120_000,
    dqn=DQN,
    dqn_speed=80_000,
    fixed={"sac": SAC},
)


def _algorithms(game: Game, budget: Budget) -> dict[str, Recipe]:
    return _TUNING(game, budget) | {"neural": neural_for(budget, _NEURAL, _EVOLVED)}


recipes = RecipeBook(
    lambda game, budget: {"rewards": {"food": 0.2, "kill": 0.2, "death": -2.0}}, _algorithms
)
