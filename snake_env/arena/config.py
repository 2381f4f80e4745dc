"""The arena's options."""

from dataclasses import dataclass
from typing import Any

from snake_env.support import checks
from snake_env.support.checks import option

OBSERVATIONS = ("rays", "sectors", "pixels")
ACTION_MODES = ("discrete", "continuous")
REWARDS = {"food": 1.0, "kill": 1.0, "death": -1.0}
BUILT_IN_OPPONENT = "fuzzy"
# A head that moved two radii could pass through another head between two steps.
_MAX_RADII_A_STEP = 1.5


@dataclass
class ArenaConfig:
    """The options of `SerpentArena-v0`, checked."""

    size: Any = option(600, "side, or (height, width)")
    snakes: int = option(4, "snakes, the learner included")
    food: int = option(8, "pellets on the field")
    opponents: object = option(
        BUILT_IN_OPPONENT, "a name, an agent, a run, or one for each seat", shapes_state=False
    )
    bone_radius: float = option(6, "bones lie one radius apart")
    start_length: int = option(20, "bones at the start, the head included")
    max_length: int = option(200, "a pellet adds 3 bones, up to this")
    speed: float = option(4, "distance a step; at most 1.5 bone radii")
    turn_rate: float = option(10, "degrees a step")
    sensor_radius: float = option(60, "the reach of the sectors; rays reach twice as far")
    max_steps: int = option(1000, "steps after which the game is truncated")
    respawn: bool = option(True, "whether the dead come back; if not, the last alive wins")
    actions: str = option("discrete", " or ".join(ACTION_MODES))
    obs: str = option("rays", ", ".join(OBSERVATIONS))
    rewards: dict[str, float] = option(REWARDS, "the reward for each event")
    debug: bool = option(False, "whether pictures show the sector sensors", shapes_state=False)

    def __post_init__(self) -> None:
        self.size = checks.sides("size", self.size, 10, 100_000)
        self.snakes = checks.whole("snakes", self.snakes, 1, 2000)
        self.food = checks.whole("food", self.food, 0, 20_000)
        self.bone_radius = radius = checks.number("bone_radius", self.bone_radius, 0.5, 1000)
        self.max_length = checks.whole("max_length", self.max_length, 2, 2000)
        self.start_length = checks.whole("start_length", self.start_length, 2, self.max_length)
        self.speed = checks.number("speed", self.speed, radius / 20, _MAX_RADII_A_STEP * radius)
        self.turn_rate = checks.number("turn_rate", self.turn_rate, 1, 45)
        self.sensor_radius = checks.number("sensor_radius", self.sensor_radius, 3 * radius, 1e5)
        self.max_steps = checks.whole("max_steps", self.max_steps, 1)
        self.respawn = checks.flag("respawn", self.respawn)
        self.debug = checks.flag("debug", self.debug)
