"""The tuned settings of each algorithm."""

from dataclasses import replace

from snake_agents.profiles.recipes import (
    NEURAL,
    Budget,
    PpoRecipe,
    Recipe,
    RecipeBook,
    ppo_for,
    with_relatives,
)
from snake_env.engine.game import Game


def _algorithms(game: Game, budget: Budget) -> dict[str, Recipe]:
    ppo = PpoRecipe(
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
    ppo = ppo_for(budget, ppo, 250_000, gae_lambda=0.9, gamma=(0.9, 0.98))
    neural = replace(NEURAL, options={"rewards": {"facing": 0.5}})
    return with_relatives(game, budget, {"ppo": ppo, "neural": neural})


recipes = RecipeBook(lambda game, budget: {"rewards": {"catch": 1.0, "facing": 0.001}}, _algorithms)
