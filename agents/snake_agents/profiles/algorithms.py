"""The one table of the algorithms that `snake train` offers.

Code is named here and not imported, so that reading the table needs neither torch nor Numba.
"""

from typing import Literal, NamedTuple

_RECIPES, _TUNING = "snake_agents.profiles.recipes", "snake_agents.profiles.tuning"
_TRAINING = "snake_agents.training"


class Algorithm(NamedTuple):
    #: The dataclass of its settings.
    recipe: str
    #: The SB3 class that it trains, if it trains one.
    model: str | None = None
    #: The function that derives its recipe from a game's others, where the game gives none.
    derive_recipe: str | None = None
    #: The kind of actions that it needs; None if it takes both.
    actions: Literal["discrete", "continuous"] | None = None
    #: What makes its `Learner`, from a `RunConfig`.
    learner: str = f"{_TRAINING}.sb3.learner:Sb3Learner"
    #: What it needs from the extra `train`. A run records their versions.
    packages: tuple[str, ...] = ("stable-baselines3", "torch")
    has_self_play: bool = True
    #: Its steps a second, roughly, as a share of the rate that its recipe assumes for a time limit.
    relative_speed: float = 1.0


ALGORITHMS = {
    "ppo": Algorithm(f"{_RECIPES}:PpoRecipe", f"{_TRAINING}.fast.ppo:FastPPO"),
    "maskable-ppo": Algorithm(
        f"{_RECIPES}:PpoRecipe",
        f"{_TRAINING}.fast.ppo:FastMaskablePPO",
        f"{_TUNING}:same_as_ppo",
        actions="discrete",
    ),
    "recurrent-ppo": Algorithm(
        f"{_RECIPES}:RecurrentPpoRecipe",
        f"{_TRAINING}.fast.recurrent_ppo:FastRecurrentPPO",
        f"{_TUNING}:recurrent_ppo",
        relative_speed=1 / 7,
    ),
    "a2c": Algorithm(f"{_RECIPES}:OnPolicyRecipe", "stable_baselines3:A2C", f"{_TUNING}:a2c"),
    "dqn": Algorithm(f"{_RECIPES}:DqnRecipe", f"{_TRAINING}.fast.dqn:FastDQN", actions="discrete"),
    "qr-dqn": Algorithm(
        f"{_RECIPES}:QrDqnRecipe", "sb3_contrib:QRDQN", f"{_TUNING}:qr_dqn", actions="discrete"
    ),
    "sac": Algorithm(f"{_RECIPES}:SacRecipe", "stable_baselines3:SAC", actions="continuous"),
    "neural": Algorithm(
        f"{_RECIPES}:NeuralRecipe",
        learner=f"{_TRAINING}.evolution:neural_learner",
        packages=(),
        has_self_play=False,
    ),
}
