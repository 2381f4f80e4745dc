"""The tuned settings of each algorithm."""

from dataclasses import replace

from snake_agents.profiles.recipes import PpoRecipe, Recipe
from snake_agents.profiles.tuning import DQN, NEURAL, Budget, RecipeBook, Tuning
from snake_agents.support.options import Options
from snake_env.battle.game import Battle
from snake_env.engine.game import Game

_PPO = PpoRecipe(
    steps=20_000_000,
    envs=1024,
    layers=(64, 64),
    shared=True,
    batch_size=2048,
    learning_rate=3e-3,
    soap_scale=2.0,
    rollout_steps=32,
    gae_lambda=0.7,
    entropy=(0.02, 0.0),
    gamma=(0.96, 0.985),
    value_weight=1.5,
)
_DQN = replace(DQN, gamma=0.96, return_steps=3)
_TUNING = Tuning(
    ppo=_PPO,
    ppo_speed=150_000,
    short_ppo={"gamma": (0.9, 0.96)},
    dqn=_DQN,
    dqn_speed=100_000,
    fixed={"neural": NEURAL},
)
_VIEW = "snake_env.sb3.extractor:BattleView"
_FROM_PLANES = replace(
    _TUNING,
    ppo=replace(_PPO, steps=10_000_000, envs=512, gamma=(0.95, 0.985), network=_VIEW),
    dqn=replace(_DQN, network=_VIEW),
)


def _options(game: Game, budget: Budget) -> Options:
    assert isinstance(game, Battle)
    # Length decides a game only hundreds of turns after the meal, so a meal earns a little at once.
    return {"rewards": {"food": 0.1 if game.config.obs == "planes" else 0.04}}


def _algorithms(game: Game, budget: Budget) -> dict[str, Recipe]:
    assert isinstance(game, Battle)
    return (_FROM_PLANES if game.config.obs == "planes" else _TUNING)(game, budget)


recipes = RecipeBook(_options, _algorithms)
