"""The battle's options."""

from dataclasses import dataclass
from typing import Any

from snake_env.support import checks
from snake_env.support.checks import BadValue, option

MIN_SIDE, MAX_SIDE, MAX_SNAKES = 3, 25, 16
START_LENGTH = 3
OBSERVATIONS, ACTION_MODES = ("moves", "planes"), ("relative", "absolute")
REWARDS = {"win": 1.0, "death": -1.0, "food": 0.0, "kill": 0.0, "step": 0.0}
BUILT_IN_OPPONENT = "greedy"


@dataclass
class BattleConfig:
    size: Any = option(11, f"side, or (height, width); {MIN_SIDE} to {MAX_SIDE}")
    snakes: int = option(4, f"snakes, the learner's included; 1 to {MAX_SNAKES}")
    wrap: bool = option(False, "whether each edge leads to the opposite one")
    royale: bool = option(False, "whether hazards close in from the sides")
    constrictor: bool = option(False, "whether there is no food, and snakes grow on every turn")
    min_food: int = option(1, "food is topped up to this many")
    food_chance: int = option(15, "less one, the percent chance of one more food on a turn")
    hazard_damage: int = option(14, "the health that a turn on a hazard costs; below 0 it heals")
    shrink_every: int = option(25, "turns from one move of the royale's hazards to the next")
    opponents: object = option(
        BUILT_IN_OPPONENT, "a name, an agent, a run, or one for each rival", shapes_state=False
    )
    max_steps: int = option(5000, "steps after which the game is truncated")
    actions: str = option("relative", " or ".join(ACTION_MODES))
    obs: str = option("moves", " or ".join(OBSERVATIONS))
    rewards: dict[str, float] = option(REWARDS, "the reward for each event")

    def __post_init__(self) -> None:
        self.size = height, width = checks.sides("size", self.size, MIN_SIDE, MAX_SIDE)
        self.snakes = checks.whole("snakes", self.snakes, 1, MAX_SNAKES)
        self.wrap = checks.flag("wrap", self.wrap)
        self.royale = checks.flag("royale", self.royale)
        self.constrictor = checks.flag("constrictor", self.constrictor)
        self.min_food = checks.whole("min_food", self.min_food, 0)
        self.food_chance = checks.whole("food_chance", self.food_chance, 0, 100)
        self.hazard_damage = checks.whole("hazard_damage", self.hazard_damage, -checks.LARGEST)
        self.shrink_every = checks.whole("shrink_every", self.shrink_every, 1)
        self.max_steps = checks.whole("max_steps", self.max_steps, 1)
        is_centre_even = ((height - 1) // 2 + (width - 1) // 2) % 2 == 0
        if self.snakes > (starts := (height * width + 1) // 2 - is_centre_even):
            raise BadValue(
                f"a board of size {self.size} has starts for {starts} snakes, not {self.snakes}"
            )
