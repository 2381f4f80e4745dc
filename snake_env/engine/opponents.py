"""Games for several players: the agents that take seats."""

from collections.abc import Sequence
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

if TYPE_CHECKING:
    from snake_env.engine.batch import Batch


class Opponent(Protocol):
    def steer(self) -> None:
        """Choose the next move of its seats on every board."""

    def seed(self, boards: Sequence[int], seeds: np.ndarray) -> None: ...


def make_opponents(batch: "Batch") -> list[Opponent]:
    """An opponent for each distinct agent among the seats that the game does not steer itself."""
    groups: dict[Any, tuple[Any, list[int]]] = {}
    for seat, agent in batch.game.outside_opponents().items():
        key = agent if isinstance(agent, str) else id(agent)
        groups.setdefault(key, (agent, []))[1].append(seat)
    if not groups:
        return []
    # The games never import the agents, which register this function.
    hire = entry_points(group="snake_env")["opponent"].load()
    return [hire(agent, batch, seats) for agent, seats in groups.values()]
