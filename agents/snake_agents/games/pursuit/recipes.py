"""The tuned settings of each algorithm."""

from dataclasses import replace

from snake_agents.profiles.recipes import PpoRecipe
from snake_agents.profiles.tuning import NEURAL, RecipeBook, Tuning

_PPO = PpoRecipe(
    steps=15_000_000,
    envs=512,
    layers=(64, 64),
    batch_size=2048,
    learning_rate=3e-3,
    rollout_steps=64,
    gae_lambda=0.95,
    entropy=(0.01, 0.0),
    gamma=(0.99, 0.997),
)
_TUNING = Tuning(
    ppo=_PPO,
    ppo_speed=250_000,
    short_ppo={"gae_lambda": 0.9, "gamma": (0.9, 0.98)},
    fixed={"neural": replace(NEURAL, options={"rewards": {"facing": 0.5}})},
)
recipes = RecipeBook(lambda game, budget: {"rewards": {"catch": 1.0, "facing": 0.001}}, _TUNING)
