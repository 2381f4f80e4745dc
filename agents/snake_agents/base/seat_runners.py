"""What asks an agent for the moves of a team's players, and the kind that asks for all at once."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from snake_agents.base.agent import Agent, SeatEnv
from snake_agents.base.failures import IllegalMove
from snake_agents.base.random_streams import RandomStreams
from snake_agents.base.runner import AgentRunner
from snake_agents.base.specs import AgentSpec, Options
from snake_agents.base.stopwatch import Stopwatch
from snake_env.engine.batch import Batch
from snake_env.engine.game import AGENT_OPTIONS
from snake_env.engine.team import LonePlayer, Team, team_of


class SeatRunner(ABC):
    team: Team
    #: The one object that plays all the rows, if there is one in this process.
    agent: Any = None
    learns = False
    #: Whether a guard has stopped calling it.
    is_given_up = False

    @abstractmethod
    def play(self, starts: np.ndarray) -> np.ndarray:
        """An action for each of the team's players. `starts` tells which boards are new."""

    @abstractmethod
    def learn_from(self, rewards: np.ndarray, dones: np.ndarray) -> None: ...

    @abstractmethod
    def seed(self, boards: Sequence[int], seeds: Sequence[int]) -> None: ...

    def restart(self) -> None:  # noqa: B027
        """Make a hand-written agent anew."""

    def close(self) -> None:  # noqa: B027
        """End its process, if it has one."""


def team_for(batch: Batch, seats: Sequence[int] | None, options: Options) -> Team:
    """The players in these seats, or with None the learner, as an agent with `options` has them.

    An agent that does not bring its own `obs` and `actions` gets the env's. The learner's moves go
    into `batch` itself, so that must have been made with its options.
    """
    if seats is None:
        return LonePlayer(batch)
    present = vars(batch.game.config)
    chosen = {key: options.get(key, present[key]) for key in AGENT_OPTIONS}
    if any(chosen[key] != present[key] for key in chosen):
        batch = batch.seen_as(batch.game.as_seen_with(chosen))
    return team_of(batch, seats)


def no_moves(team: Team) -> np.ndarray:
    """Action 0 for each row."""
    store = team.batch.world.actions
    return np.zeros((len(team), *store.shape[1:]), store.dtype)


def arrays_of(batch: Batch) -> tuple[np.ndarray, ...]:
    """All that another batch must copy in order to show the same positions."""
    return batch.world.episodes, batch.world.epochs, *batch.world.boards


class BatchRunner(SeatRunner):
    """One call for all the rows."""

    def __init__(self, spec: AgentSpec, team: Team, watch: Stopwatch) -> None:
        self._make, self.team, self._watch = spec.make, team, watch
        self._streams = RandomStreams(watch.has_own_process)
        self._make_agent()

    def _make_agent(self) -> None:
        self.agent = self._watch.set_up(self._make, SeatEnv(self.team))
        self._runner = AgentRunner(self.agent, self.team, self._watch)
        self.learns = self._runner.learns

    def restart(self) -> None:
        if not isinstance(self.agent, Agent):
            self._make_agent()

    def seed(self, boards: Sequence[int], seeds: Sequence[int]) -> None:
        if isinstance(self.agent, Agent):
            self.agent.seed(seeds, boards)
        else:
            self._streams.seed(0, seeds[0])

    def play(self, starts: np.ndarray) -> np.ndarray:
        agent, team = self.agent, self.team
        if isinstance(agent, Agent) and agent.reads_the_board:
            latest: Any = team.batch.latest
            return agent.act(latest, team.batch.count)
        observations = team.observe()
        if not len(team):
            return no_moves(team)
        if isinstance(agent, Agent):
            return self._runner.act(observations, starts[team.roster.boards])
        with self._streams as streams:
            streams.switch_to(0)
            actions = np.asarray(self._runner.act(observations, starts[team.roster.boards]))
        if actions.shape != (shape := no_moves(team).shape):
            raise IllegalMove(f"actions must have shape {shape}, not {actions.shape}")
        return actions

    def learn_from(self, rewards: np.ndarray, dones: np.ndarray) -> None:
        if isinstance(self.agent, Agent):
            self._runner.learn_from(rewards, dones)
            return
        with self._streams as streams:
            streams.switch_to(0)
            self._runner.learn_from(rewards, dones)
