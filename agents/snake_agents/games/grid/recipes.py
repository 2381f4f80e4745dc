"""The tuned settings of each algorithm."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from snake_agents.profiles.recipes import PpoRecipe, Recipe
from snake_agents.profiles.tuning import (
    DQN,
    EVOLVED,
    NEURAL,
    Budget,
    RecipeBook,
    between,
    dqn_for,
    neural_for,
    with_relatives,
)
from snake_agents.support.options import Options
from snake_env.engine.game import Game
from snake_env.grid.game import Grid
from snake_env.support.checks import BadValue

#: PPO's steps a second, roughly.
_SPEED, _IMAGE_SPEED = 450_000, 70_000
_IMAGES = ("grid", "pixels")
#: The side of a curriculum's first board, and the longest that `HeadView` sees across.
_SMALLEST, _LARGEST = 4, 24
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
#: Without `lookahead` it has to work out more from each step, and to look further ahead.
_MEDIUM_BARE = replace(
    _MEDIUM, envs=64, layers=(128, 64), soap_scale=4.0, gae_lambda=0.9, gamma=(0.99, 0.9995)
)
_LONGER_BARE = replace(
    _MEDIUM_BARE, steps=3_000_000, envs=128, batch_size=1024, entropy=(0.025, -0.002)
)
_FROM_PLANES = replace(
    _LONG,
    steps=16_000_000,
    rollout_steps=32,
    gae_lambda=0.95,
    entropy=(0.03, 0.0),
    gamma=(0.99, 0.999),
)
#: On small boards it soon finds a habit that fills any board, and they keep it from lapsing.
_WITH_CURRICULUM = replace(
    _MEDIUM,
    steps=20_000_000,
    envs=256,
    rollout_steps=64,
    batch_size=1024,
    epochs=1,
    gae_lambda=0.97,
    entropy=(0.025, -0.005),
    value_weight=1.0,
    gamma=(0.99, 0.9999),  # with more discount, it takes risks to save steps
)
#: In fewer steps, the first stage is too short for that.
_LEAST_FOR_CURRICULUM = 8_000_000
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
    # Less for food makes a careful snake, but one that is slow to start eating.
    steps = budget.in_steps(_LONG.steps, _IMAGE_SPEED if game.config.obs in _IMAGES else _SPEED)
    food = round(min(max(0.1 * math.sqrt(2_000_000 / steps), 0.1), 0.3), 2)
    if game.params.rewards.stray < 0:  # or it may learn never to leave its lane
        food = 0.3
    elif _curriculum(game, budget):
        food = 0.05
    return {"obs": "lookahead", "rewards": {"food": food, "death": -3.0, "win": 2.0}}


def _curriculum(game: Grid, budget: Budget) -> tuple[int, ...]:
    """The even sides below the board's own, for a long run on images of a board it can fill."""
    config, steps = game.config, budget.in_steps(_WITH_CURRICULUM.steps, _IMAGE_SPEED)
    can_fill = game.has_plain_lanes and config.grow and config.size_range is None
    has_room = max(config.start_length, config.food) < _SMALLEST and max(config.size) <= _LARGEST
    if config.obs in _IMAGES and can_fill and has_room and steps >= _LEAST_FOR_CURRICULUM:
        return tuple(range(_SMALLEST, max(config.size), 2))
    return ()


def _stages(game: Game, sides: Sequence[int]) -> list[Options]:
    """Each stage adds a board to those that episodes draw from, and the last the game's own."""
    assert isinstance(game, Grid)
    config = game.config
    if config.walls or config.layout or config.size_range or config.level is not None:
        raise BadValue("curriculum needs an open board: no walls, layout, level or size_range")
    height, width = config.size
    if max(sides) >= max(height, width):
        raise BadValue(f"the sides in curriculum must be under the board's, {max(height, width)}")
    sizes = [(min(side, height), min(side, width)) for side in (*sides, max(height, width))]
    levels = [("." * columns + "\n") * rows for rows, columns in sizes]
    return [{"level": levels[: last + 1]} for last in range(len(levels))]


def _ppo(game: Grid, budget: Budget) -> PpoRecipe:
    if sides := _curriculum(game, budget):
        steps = budget.in_steps(_WITH_CURRICULUM.steps, _IMAGE_SPEED)
        return replace(_WITH_CURRICULUM, steps=steps, curriculum=sides)
    if game.config.obs in _IMAGES:
        steps = budget.in_steps(_FROM_PLANES.steps, _IMAGE_SPEED)
        return between(steps, _SHORT, _MEDIUM_BARE, _LONGER_BARE, _FROM_PLANES)
    if game.params.rewards.stray < 0:
        long = replace(_LONG, rollout_steps=16, gae_lambda=0.85, entropy=(0.01, -0.003))
        return between(budget.in_steps(_HINTED.steps, _SPEED), _SHORT, _HINTED, long)
    middle = (_MEDIUM, _LONGER) if game.config.obs == "lookahead" else (_MEDIUM_BARE, _LONGER_BARE)
    return between(budget.in_steps(_LONG.steps, _SPEED), _SHORT, *middle, _LONG)


def _network(game: Grid) -> dict[str, Any]:
    if game.config.obs not in _IMAGES:
        return {}
    options = {"frame": list(game.frame)} if game.config.obs == "pixels" else None
    return {"network": "snake_env.sb3.extractor:HeadView", "network_options": options}


def _algorithms(game: Game, budget: Budget) -> dict[str, Recipe]:
    assert isinstance(game, Grid)
    dqn = between(budget.in_steps(_LONG_DQN.steps, 130_000), _SHORT_DQN, _DQN, _LONG_DQN)
    ppo, dqn = replace(_ppo(game, budget), **_network(game)), replace(dqn, **_network(game))
    rewards = {"food": 1.0, "death": -1.0, "win": 0.0, "approach": 0.1}
    by_rule = replace(NEURAL, options={"obs": "ego", "rewards": rewards})
    evolved = replace(EVOLVED, options={"obs": "ego", "rewards": rewards | {"approach": 0.0}})
    # Among walls, evolution stays far below the rule.
    neural = by_rule if game.has_walls else neural_for(budget, by_rule, evolved)
    return with_relatives(game, budget, {"ppo": ppo, "dqn": dqn, "neural": neural})


recipes = RecipeBook(_options, _algorithms, _stages)
