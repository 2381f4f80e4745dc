"""The tuned settings of each algorithm."""

from dataclasses import replace

from snake_agents.profiles.recipes import PpoRecipe
from snake_agents.profiles.tuning import DQN, NEURAL, RecipeBook, Tuning

_PPO = PpoRecipe(
    steps=3_000_000,
    envs=128,
    layers=(128, 64),
    batch_size=512,
    learning_rate=3e-3,
    rollout_steps=16,
    gae_lambda=0.8,
    entropy=(0.02, 0.0),
    gamma=(0.9, 0.98),
)
_TUNING = Tuning(
    ppo=_PPO,
    ppo_speed=60_000,
    short_ppo={"gae_lambda": 0.7, "gamma": (0.8, 0.92)},
    dqn=replace(DQN, gamma=0.95, return_steps=3),
    dqn_speed=60_000,
    fixed={"neural": replace(NEURAL, options={"rewards": {"food": 1.0, "lost": -1.0}}, layers=())},
)
recipes = RecipeBook(lambda game, budget: {"rewards": {"food": 0.2, "lost": -0.2}}, _TUNING)
