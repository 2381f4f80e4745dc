"""The tuned settings of each algorithm."""

from dataclasses import replace
from typing import Any

from snake_agents.base.recipes import NEURAL, PpoRecipe, Recipe, with_ppo


def recipes(game: Any) -> dict[str, Recipe]:
    return with_ppo(
        game,
        {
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
            "neural": replace(NEURAL, options={"rewards": {"facing": 0.5}}),
        },
    )
