"""Plays the games that a store lacks, on cores or on Ray."""

import functools
import itertools
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from snake_agents.base.failures import ERROR, TIMEOUT, Failure
from snake_agents.base.guard import Guarded
from snake_agents.base.guard.process import STRIKES
from snake_agents.base.registry import is_built_in
from snake_agents.base.specs import Options
from snake_agents.evaluation.matches import Games, play_games
from snake_agents.evaluation.shipping import Parcel
from snake_agents.evaluation.store import Tasks, result_key, run_missing
from snake_agents.evaluation.tournaments.records import Log, Result
from snake_agents.evaluation.tournaments.schedule import Table
from snake_agents.evaluation.versions import Version
from snake_agents.evaluation.workers import run_tasks
from snake_env.engine.checks import BadInput

#: Takes the games played so far, and those that there are to play.
Progress = Callable[[int, int], None]
# A task loads its agents once, and a kill loses no more than the tasks that run.
_GAMES_A_TASK = 32
_SPARRING_PARTNER = "random"


class Entrant(NamedTuple):
    #: Under its guard, if it is hand-written.
    agent: object
    version: Version


@dataclass
class Organizer:
    """Plays the trials and the games of one tournament, and keeps their results in its logs."""

    env_id: str
    options: Options
    #: The versions of the game and of its options.
    board: Sequence[Version]
    seats: int
    seed: int
    entrants: Mapping[str, Entrant]
    attempt: str
    games: Log
    trials: Log
    workers: int | None
    ray: str | None

    def _key(self, seating: Table, episode: int) -> str:
        seated = [self.entrants[name] for name in seating]
        timeouts = [
            agent.move_timeout if isinstance(agent, Guarded) else None for agent, _ in seated
        ]
        versions = [*self.board, *(entrant.version for entrant in seated)]
        return result_key(self.attempt, [self.seed, episode, seating, timeouts], versions)

    def _parcel(self, agents: Sequence[object]) -> Parcel:
        return Parcel.of(self.env_id, agents, self.options, is_far=self.ray is not None)

    def try_out(self) -> dict[str, Failure]:
        """Play each entrant against `random`, and return those that cannot play at all.

        They get no seat, since each of their tables would cost seconds and show nothing.
        """
        verdicts: dict[str, Failure | None] = {}
        tasks, seats = {}, [0] + [1] * (self.seats - 1)
        for name, (agent, _) in self.entrants.items():
            if known := self.trials.results.get(self._key((name,), 0)):
                verdicts[name] = known.failures[0]
            elif not is_built_in(agent, self.env_id):
                episodes = range(STRIKES if isinstance(agent, Guarded) else 1)
                try:
                    parcel = self._parcel([agent, _SPARRING_PARTNER])
                    tasks[name] = (parcel, seats, self.env_id, episodes, self.seed, True)
                except BadInput as error:
                    verdicts[name] = self._unopened(name, error)
        workers = self.workers if len(tasks) > 1 else 1
        for name, games in run_tasks(_play, tasks, workers, self.ray):
            if isinstance(games, Exception):
                verdicts[name] = self._unopened(name, games)
                continue
            failures = [it[0] for it in games.failures if it[0]]
            never_moved = len(failures) == len(games.failures) and not any(
                it.step for it in failures
            )
            verdicts[name] = failure = failures[0] if games.given_up[0] or never_moved else None
            # Other failures are quick to find again, and installing a package may mend them.
            if failure is None or failure.cause == TIMEOUT:
                trial = Result(
                    (name,), 0, [games.standings[0, 0].item()], [failure], int(games.steps[0])
                )
                self.trials.add({self._key((name,), 0): trial})
        return {name: it for name, it in verdicts.items() if it}

    def _unopened(self, name: str, error: Exception) -> Failure:
        """A saved model that does not open or fit is a row of the table; all else is raised."""
        agent = self.entrants[name].agent
        if not (isinstance(error, BadInput) and isinstance(agent, str | os.PathLike)):
            raise error
        return Failure(ERROR, str(error))

    def play(
        self, fixtures: Sequence[tuple[Table, int]], progress: Progress | None
    ) -> tuple[list[Result], int]:
        """Every fixture's result, and how many had to be played."""
        by_key = {self._key(*fixture): fixture for fixture in fixtures}
        played = missing_count = 0

        def make_tasks(missing: list[str]) -> Tasks[Result]:
            nonlocal missing_count
            missing_count = len(missing)
            return self._tasks({key: by_key[key] for key in missing})

        def on_task(keys: tuple[str, ...], error: Exception | None) -> None:
            nonlocal played
            if error:
                raise error
            played += len(keys)
            if progress:
                progress(played, missing_count)

        run_missing(self.games, by_key, make_tasks, on_task, self.workers, self.ray)
        return [self.games.results[key] for key in by_key], played

    def _tasks(self, fixtures: Mapping[str, tuple[Table, int]]) -> Tasks[Result]:
        """The games of one task share a seating. `fixtures` are by key."""
        tasks, parcels = {}, dict[Table, Parcel]()
        for seating, group in itertools.groupby(fixtures, lambda key: fixtures[key][0]):
            keys, names = tuple(group), tuple(sorted(set(seating)))
            if names not in parcels:
                parcels[names] = self._parcel([self.entrants[name].agent for name in names])
            seats = [names.index(name) for name in seating]
            for first in range(0, len(keys), _GAMES_A_TASK):
                part = keys[first : first + _GAMES_A_TASK]
                episodes = [fixtures[key][1] for key in part]
                tasks[part] = functools.partial(
                    _play_seating, seating, parcels[names], seats, self.env_id, episodes, self.seed
                )
        return tasks


def _play_seating(
    seating: Table,
    parcel: Parcel,
    seats: Sequence[int],
    env_id: str,
    episodes: Sequence[int],
    seed: int,
) -> list[Result]:
    games = _play(parcel, seats, env_id, episodes, seed)
    columns = (episodes, games.standings.tolist(), games.failures, games.steps.tolist())
    return [Result(seating, *row) for row in zip(*columns, strict=True)]


def _play(
    parcel: Parcel,
    seats: Sequence[int],
    env_id: str,
    episodes: Sequence[int],
    seed: int,
    is_trial: bool = False,
) -> Games:
    with parcel.opened() as (agents, options):
        seated = [agents[it] for it in seats]
        return play_games(seated, env_id, episodes, seed, options, until_sound=is_trial)
