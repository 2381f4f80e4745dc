"""Holds a served agent where it runs, with a board for each snake that it plays."""

import contextlib
import functools
import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from snake_agents.core.deadline import due_at
from snake_agents.core.planner import Planner
from snake_agents.games.battle.web.mirror import (
    Request,
    ids_of,
    lay_out,
    move_of,
    new_batch,
    rules_of,
    you_first,
)
from snake_agents.play.player_runner import runner_for
from snake_agents.play.runner import Runner
from snake_agents.play.stopwatch import Shared, Stopwatch
from snake_agents.policies.trained import PolicyAgent
from snake_agents.sources.source import AgentSource, LoadedAgent
from snake_env.battle.game import Battle
from snake_env.support.checks import BadValue
from snake_env.teams.team import Team, team_of

#: Only planners are known to share nothing between threads.
_ONE_AT_A_TIME = threading.Lock()


class MoveRequest(NamedTuple):
    #: Identifies one snake in one game.
    key: int
    request: Request
    #: The game's limit on a move, in seconds, and when the move is due by `perf_counter`.
    timeout: float
    deadline: float


class _Seat:
    """One snake in one game. It is seat 0, and its rivals keep theirs as others go out."""

    def __init__(
        self, home: Battle, request: Request, new_runner: Callable[[Team], Runner]
    ) -> None:
        self._rules, self._seats, self._turn = rules_of(request), you_first(request), -1
        self._batch = new_batch(home, self._rules)
        lay_out(self._batch, request, self._seats, is_new=True)
        self._runner = new_runner(team_of(self._batch, [0]))

    def follows(self, request: Request) -> bool:
        """Whether the request can be a later turn of this game."""
        if rules_of(request) | {"snakes": len(self._seats)} != self._rules:
            return False
        return (request.get("turn") or 0) > self._turn and self._seats.keys() >= {*ids_of(request)}

    def move(self, request: Request) -> str:
        starts, self._turn = np.array([self._turn < 0]), request.get("turn") or 0
        lay_out(self._batch, request, self._seats, is_new=False)
        is_planner = isinstance(self._runner.agent, Planner)
        with contextlib.nullcontext() if is_planner else _ONE_AT_A_TIME:
            self._runner.team.steer(self._runner.play(starts))
        return move_of(self._batch, 0)


class BotHost:
    """Plays the agent for up to `most` snakes. Past that, it forgets the least recently asked."""

    def __init__(
        self,
        source: AgentSource,
        most: int,
        seed: int | None,
        loaded: LoadedAgent,
        watch: Stopwatch,
        shared: "Shared | None" = None,
    ) -> None:
        self._source, self._most, self._seed = source, most, seed
        self._loaded, self._watch, self._home = loaded, watch, Battle(**loaded.options)
        self._seats: OrderedDict[int, _Seat] = OrderedDict()

    def start(self, query: MoveRequest) -> None:
        with self._loaded.imports():
            self._seat_for(query)

    def move(self, query: MoveRequest) -> str:
        self._watch.allow(query.timeout)
        with self._loaded.imports(), due_at(query.deadline):
            return self._seat_for(query).move(query.request)

    def end(self, key: int) -> None:
        self._seats.pop(key, None)

    def _seat_for(self, query: MoveRequest) -> _Seat:
        seat, request = self._seats.pop(query.key, None), query.request
        if seat is None or not seat.follows(request):
            seat = _Seat(self._home, request, self._new_runner)
        self._seats[query.key] = seat
        if len(self._seats) > self._most:
            self._seats.popitem(last=False)
        return seat

    def _new_runner(self, team: Team) -> Runner:
        runner, game = runner_for(self._loaded, team, self._watch), team.batch.game
        is_resized = game.observation_space.shape != self._home.observation_space.shape
        if is_resized and isinstance(runner.agent, PolicyAgent):
            with _ONE_AT_A_TIME:
                fitted = _fitted(self._source, game.config.size, game.config.wrap)
            if isinstance(fitted, str):
                raise BadValue(fitted)
            runner = runner_for(fitted, team, self._watch)
        runner.seed([0], [secrets.randbits(63) if self._seed is None else self._seed])
        return runner


@functools.lru_cache(16)
def _fitted(source: AgentSource, size: tuple[int, int], wrap: bool) -> LoadedAgent | str:
    """Load a trained agent for another size of board, or return the reason why it does not fit."""
    try:
        return source.load({"size": size, "wrap": wrap})
    except BadValue as error:
        return str(error)
