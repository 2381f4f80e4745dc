"""A runner asks one agent for the moves of a team's players. This one asks for all at once."""

import contextlib
import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from snake_agents.core.agent import Agent, Env, SeatEnv
from snake_agents.play.failures import IllegalMove
from snake_agents.play.predictor import Predictor
from snake_agents.play.stopwatch import Stopwatch
from snake_agents.sources.source import LoadedAgent
from snake_agents.support.options import Options
from snake_agents.support.random_streams import RandomStreams
from snake_env.engine.batch import Batch
from snake_env.engine.game import AGENT_OPTIONS
from snake_env.teams.team import Team, team_of


class Runner(ABC):
    team: Team
    #: The built-in kind of agent that plays all the rows, if there is one in this process.
    agent: Agent | None = None
    learns = False
    #: As `Agent.samples`.
    samples: bool | None = None
    #: Whether `play` has checked each action that it returns.
    checks_actions = False
    #: Whether a guard has stopped calling it.
    is_given_up = False

    @abstractmethod
    def play(self, starts: np.ndarray) -> np.ndarray:
        """An action for each of the team's players. `starts` tells which boards are new."""

    def quick_play(self, actions: np.ndarray) -> Callable[[], int] | None:
        """A quicker `play` for the rest of this episode, in a guarded seat on one board, if any.

        That writes checked moves into `actions`, and returns how many. It must be called only while
        there are moves to make.
        """
        return None

    @abstractmethod
    def learn_from(self, rewards: np.ndarray, dones: np.ndarray) -> None:
        """Tell an agent that learns what the last actions brought, by row."""

    @abstractmethod
    def seed(self, boards: Sequence[int], seeds: Sequence[int]) -> None:
        """Seed the agent's own randomness on these boards."""

    @abstractmethod
    def restart(self) -> None:
        """Have a hand-written agent made anew for its next move."""

    def close(self) -> None:  # noqa: B027
        """End its process, if it has one."""


def team_for(batch: Batch, seats: Sequence[int], options: Options) -> Team:
    """The players in these seats, who see and act as `options` say, or else as the env's do."""
    present = vars(batch.game.config)
    chosen = {key: options.get(key, present[key]) for key in AGENT_OPTIONS}
    if any(chosen[key] != present[key] for key in chosen):
        batch = batch.seen_as(batch.game.as_seen_with(chosen))
    return team_of(batch, seats)


class BatchRunner(Runner):
    """Calls an agent that takes batches, once for all the rows."""

    def __init__(self, loaded: LoadedAgent, team: Team, watch: Stopwatch, env: Env | None = None):
        """`env` is what the agent is made for, if it has a whole env to itself."""
        self._loaded, self.team, self._watch = loaded, team, watch
        self._env = env or SeatEnv(team)
        self._streams = RandomStreams(watch.has_own_process) if loaded.is_hand_written else None
        self._seeds: dict[int, int] = {}
        self._predictor: Predictor | None = None
        if not loaded.is_hand_written:  # so that a mistake in its options shows at once
            self._made()

    def _made(self) -> Predictor:
        if self._predictor is None:
            agent = self._watch.set_up(self._loaded.make, self._env)
            self._predictor = Predictor(
                agent, self.team.action_masks, self._watch, self._loaded.deterministic
            )
            self.learns, self.samples = self._predictor.learns, self._predictor.samples
            self.agent = self._predictor.built_in
            if self.agent and self._seeds:
                self.agent.seed(list(self._seeds.values()), list(self._seeds))
        return self._predictor

    @contextlib.contextmanager
    def _own_stream(self, streams: RandomStreams) -> Iterator[None]:
        with streams:
            streams.switch_to(0)
            yield

    def restart(self) -> None:
        if self._loaded.is_hand_written:
            self._predictor = self.agent = None

    def seed(self, boards: Sequence[int], seeds: Sequence[int]) -> None:
        if self.agent:
            self.agent.seed(seeds, boards)
        else:
            self._seeds.update(zip(boards, seeds, strict=True))
        if self._streams:
            self._streams.seed(0, seeds[0])

    def play(self, starts: np.ndarray) -> np.ndarray:
        if self._streams is None:
            return self._ask(starts)
        with self._own_stream(self._streams):
            actions = np.asarray(self._ask(starts))
        if actions.shape != (shape := self.team.zero_actions().shape):
            raise IllegalMove(f"actions must have shape {shape}, not {actions.shape}")
        return actions

    def _ask(self, starts: np.ndarray) -> np.ndarray:
        predictor, team = self._made(), self.team
        if self.agent and self.agent.reads_the_board:  # observations would be most of its time
            act = functools.partial(self.agent.act, count=team.batch.count)
            return self._watch.move(act, team.batch.latest)
        observations = team.observe()
        if not len(team):
            return team.zero_actions()
        return predictor.predict(observations, starts[team.roster.boards])

    def learn_from(self, rewards: np.ndarray, dones: np.ndarray) -> None:
        with self._own_stream(self._streams) if self._streams else contextlib.nullcontext():
            self._made().learn_from(rewards, dones)
