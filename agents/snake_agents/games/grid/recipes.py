"""The tuned settings of each algorithm."""

from dataclasses import replace
from typing import Any

from snake_agents.base.recipes import DQN, NEURAL, PpoRecipe, Recipe, with_ppo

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


def recipes(game: Any) -> dict[str, Recipe]:
    ppo = (
        _PIXELS_PPO
        if game.config.obs == "pixels"
        else _LANES_PPO
        if game.has_plain_lanes
        else _GRID_PPO
    )
    return with_ppo(
        game,
        {
            "ppo": ppo,
            "dqn": replace(
                DQN,
                options={"obs": "lookahead", "rewards": {"food": 0.1, "death": -2.0}},
                steps=4_000_000,
                return_steps=5,
                exploration=0.2,
            ),
            "neural": replace(NEURAL, options={"rewards": {"approach": 0.1}}),
        },
    )
