"""Plays the games that a store lacks, on cores or on Ray."""

import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from snake_agents.evaluation.shipping import Payload
from snake_agents.evaluation.store import Tasks, result_key, run_and_store
from snake_agents.evaluation.tournaments.records import Log, Result
from snake_agents.evaluation.tournaments.schedule import Seating
from snake_agents.evaluation.versions import Version
from snake_agents.evaluation.workers import run_tasks
from snake_agents.play.failures import ERROR, TIMEOUT, Failure
from snake_agents.play.games import failures_in, rollouts
from snake_agents.play.guard.guard import STRIKES
from snake_agents.play.rollout import Rollout, one_a_seat
from snake_agents.sources.built_in import BuiltInSource
from snake_agents.sources.parse import parse_agent
from snake_agents.sources.source import AgentSource
from snake_agents.support.options import Options
from snake_env.support.checks import BadInput

#: Takes the games played so far, and those that there are to play.
Progress = Callable[[int, int], None]
# A larger task loads its agents less often, but loses more games to a kill.
_GAMES_A_TASK = 32
_TRIAL_OPPONENT = "random"


class Entrant(NamedTuple):
    source: AgentSource
    version: Version


@dataclass
class Organizer:
    """Plays the trials and the games of one tournament, and keeps their results in its logs."""

    env_id: str
    options: Options
    #: The versions of the game and of its options.
    game_versions: Sequence[Version]
    seats: int
    seed: int
    entrants: Mapping[str, Entrant]
    attempt: str
    games: Log
    trials: Log
    workers: int | None
    ray: str | None
    #: By name. Each entrant is packed once, however many tables it sits at.
    _payloads: dict[str, Payload] = field(default_factory=dict)

    def _key(self, seating: Seating, episode: int) -> str:
        seated = [self.entrants[name] for name in seating]
        timeouts = [entrant.source.move_timeout for entrant in seated]
        versions = [*self.game_versions, *(entrant.version for entrant in seated)]
        return result_key(self.attempt, [self.seed, episode, seating, timeouts], versions)

    def _payload(self, names: Sequence[str]) -> Payload:
        """These entrants, in this order, with the game's options."""
        for name in set(names) - self._payloads.keys():
            source, is_remote = self.entrants[name].source, self.ray is not None
            self._payloads[name] = Payload.of([source], self.options, is_remote, plays=True)
        agents = [self._payloads[name].agents[0] for name in names]
        return self._payloads[names[0]]._replace(agents=agents)

    def try_out(self) -> dict[str, Failure]:
        """Play each entrant against `random`, and return those that cannot play at all.

        They get no seat, since each of their tables would cost seconds and show nothing.
        """
        verdicts: dict[str, Failure | None] = {}
        tasks, partner = {}, parse_agent(_TRIAL_OPPONENT, self.env_id)
        for name, (source, _) in self.entrants.items():
            if known := self.trials.results.get(self._key((name,), 0)):
                verdicts[name] = known.failures[0]
            elif not isinstance(source, BuiltInSource):
                try:
                    payload = self._payload([name])
                    payload = payload._replace(agents=[*payload.agents, partner])
                    tasks[name] = (name, payload, self.seats, self.seed)
                except BadInput as error:
                    verdicts[name] = self._failure_to_open(name, error)
        workers = self.workers if len(tasks) > 1 else 1
        for name, trial in run_tasks(_play_trial, tasks, workers, self.ray):
            if isinstance(trial, Exception):
                verdicts[name] = self._failure_to_open(name, trial)
                continue
            verdicts[name] = failure = trial.failures[0]
            # Other failures are quick to find again, and installing a package may mend them.
            if failure is None or failure.cause == TIMEOUT:
                self.trials.add({self._key((name,), 0): trial})
        return {name: failure for name, failure in verdicts.items() if failure}

    def _failure_to_open(self, name: str, error: Exception) -> Failure:
        """The failure of a saved model that does not open or fit. Any other error is raised."""
        source = self.entrants[name].source
        if not (isinstance(error, BadInput) and source.is_text and not source.move_timeout):
            raise error
        return Failure(ERROR, str(error))

    def play(
        self, fixtures: Sequence[tuple[Seating, int]], progress: Progress | None
    ) -> tuple[list[Result], int]:
        """Every fixture's result, and how many had to be played."""
        by_key = {self._key(*fixture): fixture for fixture in fixtures}
        missing = {key: fixture for key, fixture in by_key.items() if key not in self.games}
        played = 0
        for keys, error in run_and_store(self.games, self._tasks(missing), self.workers, self.ray):
            if error:
                raise error
            played += len(keys)
            if progress:
                progress(played, len(missing))
        return [self.games.results[key] for key in by_key], played

    def _tasks(self, fixtures: Mapping[str, tuple[Seating, int]]) -> Tasks[Result]:
        """Split the fixtures, which are by key, into tasks of one seating each."""
        tasks = {}
        for seating, group in itertools.groupby(fixtures, lambda key: fixtures[key][0]):
            keys, names = tuple(group), tuple(sorted(set(seating)))
            payload, seats = self._payload(names), [names.index(name) for name in seating]
            for first in range(0, len(keys), _GAMES_A_TASK):
                part = keys[first : first + _GAMES_A_TASK]
                episodes = [fixtures[key][1] for key in part]
                tasks[part] = functools.partial(
                    _play_seating, seating, payload, seats, episodes, self.seed
                )
        return tasks


def _play_seating(
    seating: Seating, payload: Payload, seats: Sequence[int], episodes: Sequence[int], seed: int
) -> list[Result]:
    """Play these episodes. `seats` has, for each seat, the place of its agent in the payload."""
    results = []
    with payload.opened() as (sources, options):
        sides = one_a_seat([sources[place] for place in seats])
        for part, rollout in rollouts(sides, options, seed, episodes, is_replayable=True):
            results += _results(seating, part, rollout)
    return results


def _play_trial(name: str, payload: Payload, seats: int, seed: int) -> Result:
    """Play up to the first game without a failure. The result has one if the agent cannot play."""
    games: list[Result] = []
    with payload.opened() as ((source, partner), options):
        sides = one_a_seat([source, *[partner] * (seats - 1)])
        episodes = range(STRIKES if source.move_timeout else 1)
        for part, rollout in rollouts(sides, options, seed, episodes, is_replayable=True):
            games += _results((name,), part, rollout)
            is_given_up = rollout.sides[0].is_given_up
            if not games[-1].failures[0]:
                break
    never_moved = all(game.failures[0] and not game.failures[0].step for game in games)
    first = games[0]
    failure = first.failures[0] if is_given_up or never_moved else None
    return Result((name,), 0, first.standings[:1], [failure], first.steps)


def _results(seating: Seating, episodes: Sequence[int], rollout: Rollout) -> list[Result]:
    """Play the games that the rollout has been reset for."""
    rollout.run()
    standings, steps = rollout.batch.standings().tolist(), rollout.batch.episodes["steps"].tolist()
    columns = (episodes, standings, failures_in(rollout, episodes), steps)
    return [Result(seating, *row) for row in zip(*columns, strict=True)]
