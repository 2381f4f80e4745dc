"""Puts any agent in the seats of a game. The games find `seat_opponent` through an entry point."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from snake_agents.core.agent import Env, batch_of
from snake_agents.core.thoughts import is_watched
from snake_agents.play.failures import Failure
from snake_agents.play.guard.seats import GuardedRunner
from snake_agents.play.player_runner import runner_for
from snake_agents.play.pool import Draws, hidden
from snake_agents.play.runner import Runner, team_for
from snake_agents.play.stopwatch import Stopwatch
from snake_agents.sources.parse import name_of, parse_agent, pool_in
from snake_agents.sources.source import (
    AgentLike,
    AgentSource,
    FreshCopy,
    LoadedAgent,
    SharedInstance,
)
from snake_agents.support.options import Options
from snake_env.engine.batch import Batch
from snake_env.engine.game import AGENT_OPTIONS, Game
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.teams.team import LonePlayer, Team


@dataclass
class Place:
    """A runner, and what its players last did."""

    runner: Runner
    actions: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    has_played: bool = False

    @property
    def team(self) -> Team:
        return self.runner.team


class Controller:
    """One agent that steers its players on every board of a batch, and learns from the results."""

    def __init__(self, name: str, batch: Batch) -> None:
        self.name, self.places = name, list[Place]()
        #: By board, how a guarded agent has failed. It plays action 0 while any is listed.
        self.failures: dict[int, Failure] = {}
        self._batch, self._reset_counts = batch, np.full(batch.count, -1)

    def _imports(self) -> contextlib.AbstractContextManager[object]:
        return contextlib.nullcontext()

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
        for place in self.places:
            place.has_played = False
            place.runner.restart()

    def learn(self) -> None:
        """Tell the agents that learn what their last moves brought, unless they have been told."""
        for place in self.places:
            if place.has_played and place.runner.learns:
                is_gone = (self._batch.reset_counts != self._reset_counts)[place.team.roster.boards]
                outcome, place.has_played = place.team.outcome(), False
                dones = is_gone | (outcome.causes != 0)
                with self._imports():
                    place.runner.learn_from(np.where(is_gone, 0, outcome.rewards), dones)

    def steer(self) -> None:
        """Ask the agent for its players' next moves."""
        self.learn()
        starts = self._batch.reset_counts != self._reset_counts
        for board in list(self.failures):
            if starts[board]:
                del self.failures[board]
        with self._imports():
            for place in self.places:
                place.actions = place.runner.play(starts)
                place.has_played = len(place.actions) > 0
                place.team.steer(place.actions)
        # Noted last, since an agent that plans with `set_state` adds to the counts itself.
        self._reset_counts = self._batch.reset_counts.copy()

    def finish(self) -> None:
        """Tell the agents that these episodes are over."""
        for place in self.places:
            if place.runner.agent:
                place.runner.agent.finish()

    def close(self) -> None:
        self.finish()
        for place in self.places:
            place.runner.close()


class GuardedController(Controller):
    """For an agent that has a process for each seat."""

    def __init__(self, source: AgentSource, options: Options, batch: Batch, seats: Sequence[int]):
        super().__init__(source.name, batch)
        self._seats: list[tuple[Place, GuardedRunner]] = []
        for seat in seats:
            runner = GuardedRunner.in_seat(source, options, batch, seat, self.failures)
            self.places.append(place := Place(runner))
            self._seats.append((place, runner))
        #: `_reset_counts` as bytes, which are quicker to compare.
        self._episode = b""

    def steer(self) -> None:
        """Within an episode that nobody watches, it takes the quick way if each runner has one."""
        is_quick = self._batch.reset_counts.tobytes() == self._episode and not is_watched()
        for _, runner in self._seats:
            is_quick &= runner.can_steer_on
        if is_quick:
            for place, runner in self._seats:
                place.actions = runner.steer_on()
        else:
            super().steer()
            self._episode = self._reset_counts.tobytes()


class LocalController(Controller):
    """For an agent that runs in this process."""

    def __init__(
        self,
        name: str,
        batch: Batch,
        loaded: LoadedAgent,
        new_runners: Callable[[LoadedAgent], Sequence[Runner]],
        reload: Callable[[], LoadedAgent] | None = None,
    ) -> None:
        """With `reload`, a restart loads the agent anew if it may have changed its globals."""
        super().__init__(name, batch)
        self._new_runners, self._reload = new_runners, reload
        self.use(loaded)

    @classmethod
    def of_learner(cls, loaded: LoadedAgent, env: Env, watch: Stopwatch) -> Self:
        """For the agent that has `env` to itself."""
        batch = batch_of(env)
        team = LonePlayer(batch)
        return cls("", batch, loaded, lambda agent: [runner_for(agent, team, watch, env)])

    def use(self, loaded: LoadedAgent) -> None:
        """Put this in the place of the agent."""
        self._loaded, self.places = loaded, list(map(Place, self._new_runners(loaded)))
        self._as_loaded = loaded.state_digest() if self._reload else None

    def _imports(self) -> contextlib.AbstractContextManager[object]:
        return self._loaded.imports()

    def restart(self) -> None:
        super().restart()
        if self._reload and self._loaded.state_digest() != self._as_loaded:
            self.use(self._reload())


class PoolController(Controller):
    """Several agents in the same seats. Each episode draws one of them."""

    def __init__(self, name: str, batch: Batch, members: Sequence[Controller]) -> None:
        super().__init__(name, batch)
        self.members, self.draws = members, Draws(batch, len(members))
        self.places = [place for member in members for place in member.places]

    def seed(self, boards: Sequence[int], seeds: np.ndarray) -> None:
        self.draws.seed(boards, seeds)

    def restart(self) -> None:
        self.failures.clear()
        for member in self.members:
            member.restart()

    def learn(self) -> None:
        for member in self.members:
            member.learn()

    def steer(self) -> None:
        self.learn()
        (begun, seeds), drawn = self.draws.draw(), self.draws.members
        self.failures.clear()
        for number, member in enumerate(self.members):
            if len(begun) and (are_own := drawn[begun] == number).any():
                member.seed(begun[are_own].tolist(), seeds[are_own])
            if not (others := drawn != number).all():
                with hidden(self._batch, others):
                    member.steer()
                self.failures.update(member.failures)


def _runners_in(batch: Batch, seats: Sequence[int], loaded: LoadedAgent) -> list[Runner]:
    """A runner for each seat, unless one object is to play them all as one batch."""
    make = loaded.make
    if isinstance(make, SharedInstance) and loaded.takes == "observation" and len(seats) > 1:
        loaded = loaded._replace(make=FreshCopy(make.agent))  # its memory is of one player

    def runner_in(seats: Sequence[int]) -> Runner:
        return runner_for(loaded, team_for(batch, seats, loaded.options), Stopwatch())

    first, others = runner_in(seats[:1]), seats[1:]
    is_one_object = type(make) is SharedInstance and loaded.takes == "batch"
    if others and (is_one_object or getattr(first.agent, "steers_many_seats", False)):
        return [runner_in(seats)]
    return [first, *(runner_in([seat]) for seat in others)]


def seat_agent(
    source: AgentSource,
    batch: Batch,
    seats: Sequence[int],
    options: Options | None = None,
    is_judged: bool = False,
) -> Controller:
    """Load an agent into these seats. Under a guard, it gets a process for each.

    `options` are those that the caller gave. If it `is_judged`, nothing that it learns or keeps in
    its file's globals lasts beyond a game.
    """
    options = seat_options(source, batch.game, options or {})
    if source.move_timeout:
        return GuardedController(source, options, batch, seats)

    def load() -> LoadedAgent:
        loaded = source.load_to_play(options)
        return loaded.for_judging() if is_judged else loaded

    loaded, new_runners = load(), functools.partial(_runners_in, batch, seats)
    reload = load if is_judged and loaded.file else None
    return LocalController(source.name, batch, loaded, new_runners, reload)


def seat_opponent(agent: AgentLike, batch: Batch, seats: Sequence[int]) -> Controller:
    """What an env calls for each agent in its option `opponents`."""
    if pool := pool_in(agent):
        members = [seat_opponent(member, batch, seats) for member in pool]
        return PoolController(name_of(agent, batch.game.name), batch, members)
    return seat_agent(parse_agent(agent, batch.game.name), batch, seats)


def seat_options(source: AgentSource, game: Game, given: Options) -> Options:
    """The options that a seated agent is loaded with: the game's, but not the agent's among them.

    Beside a learner, whose `obs` and `actions` are its own, a file sees and acts as it would alone.
    """
    options = {key: value for key, value in vars(game.config).items() if key not in AGENT_OPTIONS}
    if source.is_code_file and isinstance(game, MultiplayerGame) and game.params.solo:
        usual = game.config_type()
        options |= {"obs": usual.obs, "actions": usual.actions}
    return options | {key: given[key] for key in source.default_options() if key in given}


def controllers_of(batch: Batch) -> list[Controller]:
    return [opponent for opponent in batch.opponents if isinstance(opponent, Controller)]
