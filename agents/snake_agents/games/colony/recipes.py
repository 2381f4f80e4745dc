"""The tuned settings of each algorithm."""

from dataclasses import replace

from snake_agents.profiles.recipes import (
    DQN,
    NEURAL,
    Budget,
    PpoRecipe,
    Recipe,
    RecipeBook,
    dqn_for,
    ppo_for,
    with_relatives,
)
from snake_env.engine.game import Game


def _algorithms(game: Game, budget: Budget) -> dict[str, Recipe]:
    ppo = PpoRecipe(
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
    ppo = ppo_for(budget, ppo, 60_000, gae_lambda=0.7, gamma=(0.8, 0.92))
    dqn = dqn_for(budget, replace(DQN, gamma=0.95, return_steps=3), 60_000)
    neural = replace(NEURAL, options={"rewards": {"food": 1.0, "lost": -1.0}}, layers=())
    return with_relatives(game, budget, {"ppo": ppo, "dqn": dqn, "neural": neural})


recipes = RecipeBook(lambda game, budget: {"rewards": {"food": 0.2, "lost": -0.2}}, _algorithms)
