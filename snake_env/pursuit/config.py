"""The pursuit game's options."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from snake_env.support import checks
from snake_env.support.checks import BadType, option
from snake_env.user_files.references import is_reference, load_reference

ACTION_MODES = ("discrete", "continuous")
BEHAVIOURS = ("wander", "chase", "evade")
#: The behaviour for each mood: a rival tank's two, then a mouse's.
MOODS = {
    "searching": "wander",
    "hunting": "chase",
    "calm": "wander",
    "scared": "evade",
    "social": "chase",
    "shy": "evade",
}
REWARDS = {"catch": 1.0, "facing": 0.0}
BUILT_IN_OPPONENT = "rival"


@dataclass
class PursuitConfig:
    """The options of `TankPursuit-v0`, checked."""

    size: Any = option((480, 800), "side, or (height, width)")
    mice: int = option(15, "mice on the field")
    tanks: int = option(1, "tanks, the learner's included")
    crowd: bool = option(False, "whether mice chase and avoid each other")
    behaviours: dict[str, Any] = option(
        MOODS, "for each mood, a behaviour, a function or file.py:name", shapes_state=False
    )
    opponents: object = option(
        BUILT_IN_OPPONENT, "a name, an agent, a run, or one for each rival", shapes_state=False
    )
    max_steps: int = option(3600, "steps after which the game is truncated")
    actions: str = option("discrete", " or ".join(ACTION_MODES))
    obs: str = option("nearest", "the walls, the nearest mice and the nearest rival")
    rewards: dict[str, float] = option(REWARDS, "the reward for each event")

    def __post_init__(self) -> None:
        self.size = checks.sides("size", self.size, 200, 100_000)
        self.mice = checks.whole("mice", self.mice, 0, 10_000)
        self.tanks = checks.whole("tanks", self.tanks, 1, 100)
        self.crowd = checks.flag("crowd", self.crowd)
        self.max_steps = checks.whole("max_steps", self.max_steps, 1)
        if not isinstance(self.behaviours, Mapping):
            raise BadType(f"behaviours must be a dict with keys of {', '.join(MOODS)}")
        for mood in self.behaviours:
            checks.choice("a key of behaviours", mood, MOODS)
        self.behaviours = MOODS | {
            mood: _behaviour(given) for mood, given in self.behaviours.items()
        }


def _behaviour(given: object) -> object:
    found = load_reference(str(given)) if is_reference(given) else given
    if not callable(found):
        checks.choice("a behaviour that is not a function", given, BEHAVIOURS)
    return found
