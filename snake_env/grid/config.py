"""The grid game's options."""

from dataclasses import dataclass
from typing import Any

from snake_env.engine import checks
from snake_env.engine.checks import option

MAX_SIDE = 256
OBSERVATIONS = ("ego", "lookahead", "grid", "tabular", "pixels")
ACTION_MODES = ("relative", "absolute")
REWARDS = {"food": 1.0, "death": -1.0, "win": 0.0, "step": 0.0, "approach": 0.0, "stray": 0.0}


@dataclass
class GridConfig:
    size: Any = option(12, f"side, or (height, width); 2 to {MAX_SIDE}")
    walls: int = option(0, "wall cells, drawn anew each episode")
    level: Any = option(None, "a shipped level's name, a path, level text, or a list of them")
    food: int = option(1, "foods on the board at a time")
    grow: bool = option(True, "whether eating adds a cell")
    win_score: int = option(50, "the score that wins a game without growth")
    wrap: bool = option(False, "whether each edge leads to the opposite one")
    start_length: int = option(3, "the snake's length at the start")
    patience: Any = option("auto", "steps without food that starve; auto: twice the cells")
    actions: str = option("relative", " or ".join(ACTION_MODES))
    obs: str = option("ego", ", ".join(OBSERVATIONS))
    rewards: dict[str, float] = option(REWARDS, "the reward for each event")

    def __post_init__(self) -> None:
        self.size = checks.sides("size", self.size, 2, MAX_SIDE)
        self.walls = checks.whole("walls", self.walls, 0, MAX_SIDE**2)
        self.food = checks.whole("food", self.food, 1, MAX_SIDE**2)
        self.grow = checks.flag("grow", self.grow)
        self.win_score = checks.whole("win_score", self.win_score, 1)
        self.wrap = checks.flag("wrap", self.wrap)
        self.start_length = checks.whole("start_length", self.start_length, 1, MAX_SIDE**2)
        if self.patience not in ("auto", None):
            self.patience = checks.whole("patience", self.patience, 1)
