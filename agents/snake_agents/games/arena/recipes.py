"""The tuned settings of each algorithm."""

from typing import Any

from snake_agents.base.recipes import DQN, SAC, NeuralRecipe, PpoRecipe, Recipe, with_ppo


def recipes(game: Any) -> dict[str, Recipe]:
    return with_ppo(
        game,
        {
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
            "dqn": DQN,
            "sac": SAC,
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
    )
