"""The tuned settings of each algorithm."""

from dataclasses import replace
from typing import Any

from snake_agents.base.recipes import (
    DQN,
    NEURAL,
    Budget,
    PpoRecipe,
    Recipe,
    RecipeBook,
    envs_for,
    with_relatives,
)
from snake_env.engine.game import Game
from snake_env.grid.game import Grid


def _options(game: Game) -> dict[str, Any]:
    if game.config.obs == "pixels":
        # Food shares its colour channel with walls, and is too faint a cue until steps pay for it.
        return {"rewards": {"food": 1.0, "death": -1.0, "approach": 0.1}}
    return {"obs": "lookahead", "rewards": {"food": 0.1, "death": -2.0}}


def _algorithms(game: Game, budget: Budget) -> dict[str, Recipe]:
    assert isinstance(game, Grid)
    network: dict[str, Any] = {}
    if game.config.obs in ("grid", "pixels"):
        network["network"] = "snake_env.sb3.extractor:HeadCnn"
        network["network_options"] = {"frame": list(game.frame)}
    steps = budget.in_steps(6_000_000, 150_000)
    envs, is_short = envs_for(steps, 12_000, 512), steps < 2_000_000
    ppo = PpoRecipe(
        steps=steps,
        envs=envs,
        layers=(64, 64),
        batch_size=max(2 * envs, 256),
        learning_rate=3e-3,
        rollout_steps=32 if is_short else 16,
        epochs=2 if is_short else 1,
        gae_lambda=0.85,
        entropy=(0.02, -0.01),
        gamma=(0.96, 0.99) if is_short else (0.995, 0.999),
        **network,
    )
    if game.config.obs == "pixels":
        ppo = replace(ppo, entropy=(0.01, 0.0), gamma=(0.9, 0.98))
    dqn = replace(DQN, steps=4_000_000, return_steps=5, exploration=0.2, **network)
    rewards = {"food": 1.0, "death": -1.0, "approach": 0.1}
    neural = replace(NEURAL, options={"obs": "ego", "rewards": rewards})
    return with_relatives(game, budget, {"ppo": ppo, "dqn": dqn, "neural": neural})


recipes = RecipeBook(_options, _algorithms)
