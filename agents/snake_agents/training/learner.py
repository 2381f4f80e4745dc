"""What the trainer needs of an algorithm."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from snake_agents.training.monitor import TrainingMonitor


class RunConfig(NamedTuple):
    env_id: str
    options: dict[str, Any]
    algo: str
    recipe: Any
    seed: int
    self_play: bool
    #: The run to go on from, if any.
    resumed: Path | None


class Learner(Protocol):
    def learn(self, monitor: TrainingMonitor, between_updates: Callable[[], bool]) -> None:
        """Until either says to stop. `between_updates` is called when the model is fit to save."""

    def save(self, folder: Path) -> None: ...
