"""Puts any agent in the seats of a game. The games find `Seated` through an entry point."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from snake_agents.agent import Agent, Seat
from snake_agents.entrants import enter
from snake_env.core.batch import Batch
from snake_env.core.game import AGENT_OPTIONS


class Seated:
    """One agent that steers these seats on every board of a batch."""

    def __init__(self, agent: Any, batch: Batch, seats: list[int]) -> None:
        game, options = batch.game, batch.game.options()
        own = {key: it for key, it in options.items() if key not in AGENT_OPTIONS}
        entrant = enter(agent, game.name, own)
        # An agent that does not bring its own `obs` and `actions` gets the env's.
        chosen = options | entrant.options
        sees_otherwise = any(chosen[key] != options[key] for key in AGENT_OPTIONS)
        seen_as = type(game)(**chosen) if sees_otherwise else None
        self._seats = [batch.from_seat(seat, seen_as) for seat in seats]
        self._agents = [entrant.make(Seat(view)) for view in self._seats]
        self._is_shared = all(it is self._agents[0] for it in self._agents)
        self._states: list[Any] = [None] * len(seats)
        self._epochs = np.full(batch.count, -1)

    def seed(self, boards: Sequence[int], seeds: np.ndarray) -> None:
        for view, agent in zip(self._seats, self._agents, strict=True):
            if isinstance(agent, Agent):
                agent.seed((seeds ^ np.uint64(view.game.rules.seat + 1)).tolist(), boards)

    def steer(self) -> None:
        epochs = self._seats[0].world.epochs
        starts, self._epochs = epochs != self._epochs, epochs.copy()
        groups = [self._seats] if self._is_shared else [[view] for view in self._seats]
        for place, views in enumerate(groups):
            actions = self._act(place, views, np.tile(starts, len(views)))
            for view, part in zip(views, np.array_split(actions, len(views)), strict=True):
                view.take_actions(part)
                view.steer()

    def _act(self, place: int, views: list[Batch], starts: np.ndarray) -> np.ndarray:
        agent = self._agents[place]
        if isinstance(agent, Agent):  # it reads the board, so no observation need be made
            return agent.act(views[0].latest, views[0].count)
        observations = np.concatenate([view.observe()[0] for view in views])
        actions, self._states[place] = agent.predict(
            observations, state=self._states[place], episode_start=starts, deterministic=True
        )
        return np.atleast_1d(actions)
