"""The tuned settings of each algorithm."""

from dataclasses import replace
from typing import Any

from snake_agents.base.recipes import DQN, NEURAL, PpoRecipe, Recipe, with_ppo


def recipes(game: Any) -> dict[str, Recipe]:
    return with_ppo(
        game,
        {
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
                DQN, options={"rewards": {"food": 0.2, "lost": -0.2}}, gamma=0.95, return_steps=3
            ),
            "neural": replace(NEURAL, layers=()),
        },
    )
