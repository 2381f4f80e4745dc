"""The colony game's options."""

from dataclasses import dataclass
from typing import Any

from snake_env.support import checks
from snake_env.support.checks import BadValue, option

MAX_SIDE, MAX_COLONIES = 1024, 1000
START_LENGTH = 3
REWARDS = {"food": 1.0, "lost": -1.0}
BUILT_IN_OPPONENT = "greedy"
# Empty cells are found by trying random ones, so some must always be left.
_MOST_TAKEN = 0.9


@dataclass
class ColonyConfig:
    size: Any = option(64, f"side, or (height, width), inside the border; 3 to {MAX_SIDE}")
    walls: int = option(100, "wall cells, drawn anew each episode")
    colonies: int = option(4, "colonies, the learner's included")
    snakes: int = option(5, "snakes that each colony starts with")
    mass: int = option(400, "food plus snake cells")
    max_snakes: int = option(64, "for one colony; beyond it a split does nothing")
    opponents: object = option(
        BUILT_IN_OPPONENT, "a name, an agent, a run, or one for each colony", shapes_state=False
    )
    max_steps: int = option(1000, "steps after which the game is truncated")
    actions: str = option("absolute", "0 left, 1 right, 2 up, 3 down, 4 split")
    obs: str = option("view", "the 9x9 cells around the head")
    rewards: dict[str, float] = option(REWARDS, "the reward for each event")

    def __post_init__(self) -> None:
        self.size = checks.sides("size", self.size, 3, MAX_SIDE)
        self.walls = checks.whole("walls", self.walls, 0)
        self.colonies = checks.whole("colonies", self.colonies, 1, MAX_COLONIES)
        self.max_snakes = checks.whole("max_snakes", self.max_snakes, 1)
        self.snakes = checks.whole("snakes", self.snakes, 1)
        self.mass = checks.whole("mass", self.mass, 0)
        self.max_steps = checks.whole("max_steps", self.max_steps, 1)
        if self.snakes > self.max_snakes:
            raise BadValue(f"snakes is {self.snakes}, above max_snakes, {self.max_snakes}")
        if self.mass < (needed := START_LENGTH * self.colonies * self.snakes):
            raise BadValue(f"mass must be at least {needed}, the snakes' cells, not {self.mass}")
        if self.walls + self.most_cells > _MOST_TAKEN * self.size[0] * self.size[1]:
            raise BadValue(
                f"a board of size {self.size} is too small for {self.walls} walls, a mass of "
                f"{self.mass} and a new snake for each colony: they may take {_MOST_TAKEN:.0%}"
            )

    @property
    def most_cells(self) -> int:
        """The most food and snake cells at once. A server's new snakes can exceed the mass."""
        return self.mass + START_LENGTH * self.colonies
