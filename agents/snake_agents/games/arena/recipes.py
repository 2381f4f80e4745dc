"""The tuned settings of each algorithm."""

from snake_agents.profiles.recipes import DQN, SAC, NeuralRecipe, PpoRecipe, RecipeBook, Tuning

_PPO = PpoRecipe(
    steps=10_000_000,
    envs=512,
    layers=(64, 64),
    batch_size=2048,
    learning_rate=3e-3,
    rollout_steps=32,
    gae_lambda=0.92,
    entropy=(0.01, 0.0),
    gamma=(0.985, 0.995),
)
_NEURAL = NeuralRecipe(
    options={"rewards": {"food": 1.0, "kill": 1.0, "death": -0.3}},
    steps=3_000_000,
    envs=256,
    layers=(16,),
    learning_rate=0.5,
    memory="uniform",
    exploration=1.0,
)
_TUNING = Tuning(
    ppo=_PPO,
    ppo_speed=120_000,
    short_ppo={"gae_lambda": 0.8, "gamma": (0.95, 0.98)},
    dqn=DQN,
    dqn_speed=80_000,
    fixed={"sac": SAC, "neural": _NEURAL},
)
recipes = RecipeBook(
    lambda game, budget: {"rewards": {"food": 0.2, "kill": 0.2, "death": -2.0}}, _TUNING
)
