"""Opponents: the agents that choose their seats' moves before each step of a batch."""

from collections.abc import Mapping, Sequence
from importlib.metadata import entry_points
from pathlib import PurePath
from typing import Protocol

import numpy as np

from snake_env.engine import rng


class Opponent(Protocol):
    def steer(self) -> None:
        """Choose the next move of its seats on every board."""

    def seed(self, boards: Sequence[int], seeds: np.ndarray) -> None: ...

    def close(self) -> None:
        """Let go of processes and connections. It may be called twice."""


def make_opponents(agents: Mapping[int, object], batch: object) -> list[Opponent]:
    """An opponent for each distinct agent among these, which are given by seat."""
    groups: dict[object, tuple[object, list[int]]] = {}
    for seat, agent in agents.items():
        key = agent if isinstance(agent, str | PurePath) else id(agent)
        groups.setdefault(key, (agent, []))[1].append(seat)
    if not groups:
        return []
    # The games never import the agents, which register this function.
    make = entry_points(group="snake_env")["opponent"].load()
    return [make(agent, batch, seats) for agent, seats in groups.values()]


def seed_opponents(opponents: list[Opponent], episodes: np.ndarray, boards: Sequence[int]) -> None:
    """Seed the opponents from these boards' generators, so that one seed decides a whole game."""
    for opponent in opponents:
        opponent.seed(boards, rng.scramble(~episodes["rng"][boards]))
