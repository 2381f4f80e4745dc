"""The suite's tasks. Any change here, or to the reference scores, makes a new version."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from snake_agents.support.options import Options

VERSION = 3
SETTINGS = ("train", "test")
#: The mean scores of `random` and the scripted agents, which `scripts/reference_scores.py` makes.
REFERENCE_SCORES = Path(__file__).with_name("reference_scores.json")
#: By version, task and setting: the `Scale` of results that earlier releases stored.
_EARLIER_SCALES = Path(__file__).with_name("earlier_scales.json")


@dataclass(frozen=True)
class Task:
    """One task of the benchmark suite, as `bench` gives it to a trainer of your own.

    Its env is `gym.make(task.env_id, **task.options)`. It tells nothing of the test.
    """

    #: Such as "mazes".
    name: str
    #: The game's registered ID.
    env_id: str
    #: The training setting, with the observation and the rewards.
    options: Options
    #: The budget: the steps of all envs together.
    steps: int
    #: For the trainer's own randomness and its envs.
    seed: int = 0


class SuiteTask(NamedTuple):
    """A task, with what its trainer is not told."""

    task: Task
    #: What the test changes in the task's options.
    held_out: Options
    #: What a good test score shows, for the table.
    tests: str
    hides_board: bool = False

    def options(self, setting: str) -> Options:
        return self.task.options | (self.held_out if setting == "test" else {})


class Scale(NamedTuple):
    """The scores that count as 0 and as 1."""

    random: float
    best: float
    best_agent: str

    def of(self, score: float) -> float:
        return (score - self.random) / (self.best - self.random)


def _grid(name: str, steps: int, env_id: str = "SnakeGrid-v0", **options: object) -> Task:
    rewards = {"food": 1.0, "death": -1.0, "win": 0.0, "step": 0.0, "approach": 0.0, "stray": 0.0}
    return Task(name, env_id, {"obs": "ego", **options, "rewards": rewards}, steps)


_UNSEEN_LEVELS = {"start_level": 1_000_000, "num_levels": 1000}
_ARENA = {"obs": "rays", "rewards": {"food": 0.2, "kill": 0.2, "death": -2.0}}
_COLONY = {"obs": "view", "rewards": {"food": 0.2, "lost": -0.2}}
_BATTLE = {
    "obs": "moves",
    "rewards": {"win": 1.0, "death": -1.0, "food": 0.0, "kill": 0.0, "step": 0.0},
}
#: With more patience, a policy could find the food by wandering.
_HIDDEN_FOOD: Options = {
    "layout": "blocks",
    "num_levels": 200,
    "show_food_every": 8,
    "patience": 60,
}

_TASKS = (
    SuiteTask(_grid("walls", 500_000, "SnakeGridWalls-v0", walls=3), {"walls": 24}, "more walls"),
    SuiteTask(_grid("mazes", 500_000, layout="maze", num_levels=4), _UNSEEN_LEVELS, "new levels"),
    SuiteTask(
        _grid("larger", 500_000, size_range=(6, 10)), {"size_range": (14, 16)}, "larger boards"
    ),
    SuiteTask(_grid("memory", 3_000_000, **_HIDDEN_FOOD), _UNSEEN_LEVELS, "memory", True),
    SuiteTask(
        _grid("sticky", 500_000, layout="blocks", num_levels=200, sticky=0.01),
        _UNSEEN_LEVELS,
        "moves that slip",
    ),
    SuiteTask(
        _grid("planes", 300_000, layout="rooms", num_levels=2, obs="grid"),
        _UNSEEN_LEVELS,
        "new levels, as images",
    ),
    SuiteTask(
        Task("arena", "SerpentArena-v0", _ARENA | {"opponents": "fuzzy"}, 500_000),
        {"opponents": ["hunter", "astar", "counting"]},
        "new rivals",
    ),
    SuiteTask(Task("colony", "SnakeColony-v0", _COLONY, 300_000), {"walls": 400}, "more walls"),
    SuiteTask(
        Task("battle", "SnakeBattle-v0", _BATTLE | {"opponents": "greedy"}, 500_000),
        {"opponents": "flood"},
        "new rivals",
    ),
)
SUITE = {suite_task.task.name: suite_task for suite_task in _TASKS}


@functools.cache
def scale_of(task: str, setting: str, version: int = VERSION) -> Scale:
    if version != VERSION:
        return Scale(*json.loads(_EARLIER_SCALES.read_bytes())[str(version)][task][setting])
    scores = json.loads(REFERENCE_SCORES.read_bytes())[task][setting]
    best = max(scores, key=scores.get)
    return Scale(scores["random"], scores[best], best)
