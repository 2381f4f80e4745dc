"""Puts any agent in the seats of a game. The games find `Controller` through an entry point."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from snake_agents.base.agent import Agent, SeatEnv
from snake_agents.base.runner import AgentRunner
from snake_agents.base.specs import resolve_agent
from snake_env.engine.batch import Batch
from snake_env.engine.game import AGENT_OPTIONS
from snake_env.engine.team import Team


@dataclass
class Place:
    """An agent with its players, and what they last saw and did."""

    runner: AgentRunner
    team: Team
    observations: Any = None
    actions: Any = None
    has_played: bool = False


class Controller:
    """One agent that steers these seats on every board of a batch."""

    def __init__(self, agent: Any, batch: Batch, seats: Sequence[int]) -> None:
        options = vars(batch.game.config)
        own = {key: it for key, it in options.items() if key not in AGENT_OPTIONS}
        spec = resolve_agent(agent, batch.game.name, own)
        # An agent that does not bring its own `obs` and `actions` gets the env's.
        chosen = {key: spec.options.get(key, options[key]) for key in AGENT_OPTIONS}
        if any(chosen[key] != options[key] for key in chosen):
            batch = batch.seen_as(batch.game.as_seen_with(chosen))
        teams = [batch.game.team(batch, [seat]) for seat in seats]
        agents = [spec.make(SeatEnv(team)) for team in teams]
        if len(teams) > 1 and all(it is agents[0] for it in agents):
            teams = [batch.game.team(batch, seats)]
        self.places = [
            Place(AgentRunner(it, team), team) for it, team in zip(agents, teams, strict=False)
        ]
        self._batch, self._epochs = batch, np.full(batch.count, -1)

    def seed(self, boards: Sequence[int], seeds: np.ndarray) -> None:
        for place in self.places:
            if isinstance(agent := place.runner.agent, Agent):
                agent.seed((seeds ^ np.uint64(place.team.seats[0] + 1)).tolist(), boards)

    def learn(self) -> None:
        """Tell the agents that learn what their last moves brought, unless they have been told."""
        for place in self.places:
            if place.has_played and place.runner.learns:
                is_gone = (self._batch.world.epochs != self._epochs)[place.team.roster.boards]
                outcome, place.has_played = place.team.outcome(), False
                dones = is_gone | (outcome.causes != 0)
                place.runner.learn_from(np.where(is_gone, 0, outcome.rewards), dones)

    def steer(self) -> None:
        self.learn()
        epochs = self._batch.world.epochs
        starts, self._epochs = epochs != self._epochs, epochs.copy()
        for place in self.places:
            place.actions = self._act(place, starts)
            place.team.steer(place.actions)

    def _act(self, place: Place, starts: np.ndarray) -> np.ndarray:
        agent, team = place.runner.agent, place.team
        if isinstance(agent, Agent) and agent.reads_the_board:
            return agent.act(team.batch.latest, team.batch.count)
        place.observations = team.observe()
        place.has_played = len(team) > 0
        if not place.has_played:
            return np.zeros(0, np.int64)
        return np.atleast_1d(place.runner.act(place.observations, starts[team.roster.boards]))
