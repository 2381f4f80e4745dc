"""The tuned settings of each algorithm."""

import math
from dataclasses import replace
from typing import Any

from snake_agents.profiles.recipes import (
    DQN,
    EVOLVED,
    NEURAL,
    Budget,
    PpoRecipe,
    Recipe,
    RecipeBook,
    between,
    dqn_for,
    for_a_cnn,
    neural_for,
    with_relatives,
)
from snake_agents.support.options import Options
from snake_env.engine.game import Game
from snake_env.grid.game import Grid

#: PPO's steps a second, roughly.
_SPEED = 450_000
_SHORT = PpoRecipe(
    steps=200_000,
    envs=16,
    layers=(64, 64),
    shared=True,
    learning_rate=3e-3,
    soap_scale=2.0,
    rollout_steps=32,
    batch_size=256,
    epochs=3,
    gae_lambda=0.7,
    entropy=(0.02, 0.0),
    gamma=(0.95, 0.99),
)
_MEDIUM = replace(
    _SHORT,
    steps=1_000_000,
    envs=32,
    batch_size=512,
    epochs=2,
    gae_lambda=0.85,
    entropy=(0.015, 0.0),
    gamma=(0.975, 0.997),
)
_LONGER = replace(
    _MEDIUM,
    steps=5_000_000,
    envs=256,
    batch_size=1024,
    epochs=1,
    gae_lambda=0.93,
    entropy=(0.03, -0.003),
    gamma=(0.99, 0.998),
)
#: To win it must trace a death back over many moves, and keep trying other moves until late.
_LONG = replace(
    _LONGER,
    steps=22_000_000,
    envs=512,
    soap_scale=3.0,
    rollout_steps=64,
    batch_size=2048,
    gae_lambda=0.98,
    entropy=(0.035, -0.01),
    value_weight=1.0,
    gamma=(0.995, 0.9987),
)
_FROM_PLANES = replace(
    _LONG,
    steps=16_000_000,
    rollout_steps=32,
    gae_lambda=0.95,
    entropy=(0.03, 0.0),
    gamma=(0.99, 0.999),
)
#: With `stray`, every move is judged at once.
_HINTED = replace(
    _LONG,
    steps=1_150_000,
    envs=256,
    rollout_steps=8,
    batch_size=1024,
    gae_lambda=0.85,
    entropy=(0.08, -0.01),
    gamma=(0.95, 0.997),
)
_DQN = replace(
    DQN,
    steps=5_000_000,
    layers=(64, 64),
    soap_scale=1.0,
    gamma=0.995,
    return_steps=2,
    target_interval=4000,
    exploration=0.1,
)
_SHORT_DQN = dqn_for(Budget(_SHORT.steps), _DQN, 0)
#: A long snake rarely survives a random move, so it makes few.
_LONG_DQN = replace(
    _DQN, steps=6_000_000, soap_scale=0.6, gamma=0.997, buffer_size=250_000, exploration=0.03
)


def _options(game: Game, budget: Budget) -> Options:
    assert isinstance(game, Grid)
    if game.config.obs == "pixels":
        # Food shares its colour channel with walls, and is too faint a cue until steps pay for it.
        return {"rewards": {"food": 1.0, "death": -1.0, "approach": 0.1}}
    # Less for food makes a careful snake, but one that is slow to start eating.
    steps = budget.in_steps(_LONG.steps, _SPEED)
    food = round(min(max(0.1 * math.sqrt(2_000_000 / steps), 0.1), 0.3), 2)
    if game.params.rewards.stray < 0:  # or it may learn never to leave its lane
        food = 0.3
    return {"obs": "lookahead", "rewards": {"food": food, "death": -3.0, "win": 2.0}}


def _ppo(game: Grid, budget: Budget) -> PpoRecipe:
    if game.config.obs == "pixels":
        return for_a_cnn(replace(_MEDIUM, entropy=(0.01, 0.0), gamma=(0.9, 0.98)), budget)
    if game.config.obs == "grid":
        return between(budget.in_steps(_FROM_PLANES.steps, 110_000), _SHORT, _MEDIUM, _FROM_PLANES)
    if game.params.rewards.stray < 0:
        long = replace(_LONG, rollout_steps=16, gae_lambda=0.85, entropy=(0.01, -0.003))
        return between(budget.in_steps(_HINTED.steps, _SPEED), _SHORT, _HINTED, long)
    return between(budget.in_steps(_LONG.steps, _SPEED), _SHORT, _MEDIUM, _LONGER, _LONG)


def _network(game: Grid) -> dict[str, Any]:
    if game.config.obs == "pixels":
        options = {"frame": list(game.frame)}
        return {"network": "snake_env.sb3.extractor:HeadCnn", "network_options": options}
    return {"network": "snake_env.sb3.extractor:HeadView"} if game.config.obs == "grid" else {}


def _algorithms(game: Game, budget: Budget) -> dict[str, Recipe]:
    assert isinstance(game, Grid)
    dqn = between(budget.in_steps(_LONG_DQN.steps, 130_000), _SHORT_DQN, _DQN, _LONG_DQN)
    ppo, dqn = replace(_ppo(game, budget), **_network(game)), replace(dqn, **_network(game))
    rewards = {"food": 1.0, "death": -1.0, "win": 0.0, "approach": 0.1}
    by_rule = replace(NEURAL, options={"obs": "ego", "rewards": rewards})
    evolved = replace(EVOLVED, options={"obs": "ego", "rewards": rewards | {"approach": 0.0}})
    neural = neural_for(budget, by_rule, evolved)
    return with_relatives(game, budget, {"ppo": ppo, "dqn": dqn, "neural": neural})


recipes = RecipeBook(_options, _algorithms)
