"""What the trainer needs of an algorithm."""

import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from gymnasium.vector import VectorEnv

from snake_agents.core.agent import Agent
from snake_agents.profiles.algorithms import ALGORITHMS
from snake_agents.profiles.recipes import Recipe
from snake_agents.support.options import Options
from snake_agents.training.monitor import TrainingMonitor
from snake_agents.training.start import Start
from snake_env.support.extras import needs_extra

if TYPE_CHECKING:
    from snake_agents.training.sb3.callbacks import Callbacks

#: The files of self-play's past versions, and of SOAP's state.
POOL, SOAP = "pool.pt", "soap.pt"


class RunConfig(NamedTuple):
    env_id: str
    #: As the env takes them.
    options: Options
    algo: str
    recipe: Recipe
    seed: int
    self_play: bool
    device: str
    #: The most to use; None leaves it to torch.
    threads: int | None
    #: The run to go on from, if any.
    resumed: Path | None
    #: For a new run, the weights to start from, if any.
    start: Start | None = None
    callback: "Callbacks | None" = None


class Learner(Protocol):
    def learn(self, monitor: TrainingMonitor, between_updates: Callable[[], bool]) -> None:
        """Train until `monitor` or `between_updates` says to stop. The latter may save it."""

    def player(self, envs: VectorEnv) -> Agent:
        """The policy as it is now, as an agent that further training does not change."""

    def metrics(self) -> dict[str, float]:
        """Losses and the like, from the last update."""

    def is_finite(self) -> bool:
        """Whether all that it has learned is free of NaN and infinity."""

    def save_policy(self, folder: Path) -> None: ...

    def save(self, folder: Path) -> None:
        """Write the policy, and all else that resuming needs."""


def new_learner(config: RunConfig) -> Learner:
    with needs_extra("train"):
        kind = pkgutil.resolve_name(ALGORITHMS[config.algo].learner)
    return kind(config)
