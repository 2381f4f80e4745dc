"""Puts any agent in the seats of a game. The games find `Controller` through an entry point."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from snake_agents.base.agent import Agent
from snake_agents.base.either_runner import runner_for
from snake_agents.base.failures import Failure, OpponentFailed
from snake_agents.base.guard import Guarded
from snake_agents.base.guard.seats import GuardedRunner
from snake_agents.base.seat_runners import SeatRunner, team_for
from snake_agents.base.specs import AgentSpec, Options, names_code, resolve_agent
from snake_agents.base.stopwatch import Stopwatch
from snake_env.engine.batch import Batch
from snake_env.engine.game import AGENT_OPTIONS, Game
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.team import Team


@dataclass
class Place:
    """An agent with its players, and what they last did."""

    runner: SeatRunner
    team: Team
    actions: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    has_played: bool = False


def options_for(agent: object, game: Game, is_learner: bool = False) -> Options:
    """The game's own options. As an opponent, a file sees and acts as it would alone."""
    options = {key: it for key, it in vars(game.config).items() if key not in AGENT_OPTIONS}
    is_file = names_code(agent.agent if isinstance(agent, Guarded) else agent)
    if is_file and not is_learner and isinstance(game, MultiplayerGame) and game.params.solo:
        usual = game.config_type()
        options |= {"obs": usual.obs, "actions": usual.actions}
    return options


class Controller:
    """One agent that steers these seats on every board of a batch; with None, the learner."""

    def __init__(self, agent: object, batch: Batch, seats: Sequence[int] | None) -> None:
        self.agent = agent if isinstance(agent, Guarded) else None
        #: By board, how a guarded agent has failed. It plays action 0 while any is listed.
        self.failures: dict[int, Failure] = {}
        self._batch, self._epochs = batch, np.full(batch.count, -1)
        self._spec: AgentSpec | None = None
        options = options_for(agent, batch.game, seats is None)
        each = [None] if seats is None else [[seat] for seat in seats]
        if isinstance(agent, Guarded):
            runners: Sequence[SeatRunner] = [
                GuardedRunner(agent, batch, it, options, self.failures) for it in each
            ]
        else:
            name = batch.game.name
            spec = agent if isinstance(agent, AgentSpec) else resolve_agent(agent, name, options)
            self._spec = spec if spec.file else None
            one_board_first = seats is None or spec.file is not None
            with self._imports():

                def runner_in(seats: Sequence[int] | None) -> SeatRunner:
                    team = team_for(batch, seats, spec.options)
                    return runner_for(spec, team, Stopwatch(), one_board_first)

                runners = [runner_in(each[0])]
                first = runners[0].agent
                if not getattr(first, "steers_many_seats", False):
                    runners = [*runners, *map(runner_in, each[1:])]
                if each[1:] and first is not None and all(it.agent is first for it in runners):
                    runners = [runner_in(seats)]
        self.places = [Place(it, it.team) for it in runners]

    def _imports(self) -> contextlib.AbstractContextManager[None]:
        return self._spec.imports() if self._spec else contextlib.nullcontext()

    @property
    def is_given_up(self) -> bool:
        return any(place.runner.is_given_up for place in self.places)

    def seed(self, boards: Sequence[int], seeds: np.ndarray) -> None:
        for place in self.places:
            place.runner.seed(boards, (seeds ^ np.uint64(place.team.seats[0] + 1)).tolist())

    def restart(self) -> None:
        """Make a hand-written agent anew, so that nothing of earlier games is left in it."""
        self.finish()
        self.failures.clear()
        with self._imports():
            for place in self.places:
                place.has_played = False
                place.runner.restart()

    def learn(self) -> None:
        """Tell the agents that learn what their last moves brought, unless they have been told."""
        for place in self.places:
            if place.has_played and place.runner.learns:
                is_gone = (self._batch.world.epochs != self._epochs)[place.team.roster.boards]
                outcome, place.has_played = place.team.outcome(), False
                dones = is_gone | (outcome.causes != 0)
                place.runner.learn_from(np.where(is_gone, 0, outcome.rewards), dones)

    def steer(self) -> None:
        with self._imports():
            self.learn()
            epochs = self._batch.world.epochs
            starts, self._epochs = epochs != self._epochs, epochs.copy()
            for board in [it for it in self.failures if starts[it]]:
                del self.failures[board]
            for place in self.places:
                place.actions = place.runner.play(starts)
                place.has_played = len(place.actions) > 0
                place.team.steer(place.actions)

    def finish(self) -> None:
        """Tell the agents that these episodes are over."""
        for place in self.places:
            if isinstance(place.runner.agent, Agent):
                place.runner.agent.finish()

    def close(self) -> None:
        self.finish()
        for place in self.places:
            place.runner.close()


def controllers_of(batch: Batch) -> list[Controller]:
    return [it for it in batch.opponents if isinstance(it, Controller)]


def check_opponents(batch: Batch, episode: int) -> None:
    for controller in controllers_of(batch):
        for failure in controller.failures.values():
            failure = failure._replace(episode=episode)
            raise OpponentFailed(f"the opponent {controller.agent} failed: {failure}")
