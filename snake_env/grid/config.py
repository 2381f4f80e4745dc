"""The grid game's options."""

from dataclasses import dataclass
from typing import Any

from snake_env.grid.level_choice import LEVEL_NUMBERS, is_numbered
from snake_env.support import checks
from snake_env.support.checks import BadValue, option

MAX_SIDE, MAX_VIEW = 256, 32
LAYOUTS = ("maze", "rooms", "blocks")
#: Any generated level has a path from corner to corner, which is longer than this snake.
_LEAST_GENERATED_SIDE, _LONGEST_GENERATED_START = 5, 8
OBSERVATIONS = ("ego", "lookahead", "grid", "tabular", "pixels", "local")
ACTION_MODES = ("relative", "absolute")
REWARDS = {"food": 1.0, "death": -1.0, "win": 0.0, "step": 0.0, "approach": 0.0, "stray": 0.0}


@dataclass
class GridConfig:
    size: Any = option(12, f"side, or (height, width); 2 to {MAX_SIDE}")
    walls: int = option(0, "wall cells, drawn anew each episode")
    level: Any = option(
        None, "a shipped level's name, a path, level text, a layout's number, or a list"
    )
    food: int = option(1, "foods on the board at a time")
    grow: bool = option(True, "whether eating adds a cell")
    win_score: int = option(50, "the score that wins a game without growth")
    wrap: bool = option(False, "whether each edge leads to the opposite one")
    start_length: int = option(3, "the snake's length at the start")
    patience: Any = option("auto", "steps without food that starve; auto: twice the cells")
    actions: str = option("relative", " or ".join(ACTION_MODES))
    obs: str = option("ego", ", ".join(OBSERVATIONS))
    rewards: dict[str, float] = option(REWARDS, "the reward for each event")
    layout: str | None = option(None, f"generated walls: {', '.join(LAYOUTS)}")
    num_levels: int = option(0, "how many generated levels there are; 0: no limit")
    start_level: int = option(0, "the number of the first generated level")
    size_range: Any = option(None, "(least, most): each episode draws its side from these")
    sticky: float = option(0.0, "the chance that a step repeats the last move")
    view: int = option(3, "how many cells obs=local shows each way", shapes_state=False)
    level_weights: Any = option(None, "how often each level is drawn", shapes_state=False)
    show_food_every: int = option(
        1, "obs=ego shows the way to food on one step in so many", shapes_state=False
    )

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
        self.sticky = checks.number("sticky", self.sticky, 0, 1)
        self.view = checks.whole("view", self.view, 1, MAX_VIEW)
        self.show_food_every = checks.whole("show_food_every", self.show_food_every, 1)
        if self.size_range is not None:
            self.size_range = _checked_range(self.size_range)
        self._check_layout()

    @property
    def has_drawn_levels(self) -> bool:
        return self.level is not None and not is_numbered(self.level)

    def sizes(self) -> list[tuple[int, int]]:
        """The sizes that an episode can have, unless it plays a drawn level, smallest first."""
        if self.size_range is None:
            return [self.size]
        return [(side, side) for side in range(self.size_range[0], self.size_range[1] + 1)]

    def _check_layout(self) -> None:
        self.start_level = checks.whole("start_level", self.start_level, 0, LEVEL_NUMBERS - 1)
        most = LEVEL_NUMBERS - self.start_level
        self.num_levels = checks.whole("num_levels", self.num_levels, 0, most)
        if self.layout is not None:
            checks.choice("layout", self.layout, LAYOUTS)
        if self.has_drawn_levels:
            return
        if self.layout is None:
            if self.num_levels or self.start_level or self.level is not None:
                raise BadValue(
                    "num_levels, start_level and numbers in level choose among generated levels, "
                    f"so they need a layout: {', '.join(LAYOUTS)}"
                )
        elif min(self.sizes()[0]) < _LEAST_GENERATED_SIDE:
            raise BadValue(f"a layout needs a size of at least {_LEAST_GENERATED_SIDE} each way")
        elif self.start_length > _LONGEST_GENERATED_START:
            raise BadValue(f"with a layout, start_length is at most {_LONGEST_GENERATED_START}")


def _checked_range(value: object) -> tuple[int, int]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise BadValue(f"size_range must be (least, most), not {value!r}")
    least, most = checks.sides("size_range", value, 2, MAX_SIDE)
    if least > most:
        raise BadValue(f"size_range must have its least side first, not {value!r}")
    return least, most
