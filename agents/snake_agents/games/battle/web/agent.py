"""A bot at a URL as an agent. It is asked, and its faults are handled, as in a league."""

import logging
import uuid
import weakref
from collections.abc import Iterable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from snake_agents.core.agent import Agent, Env
from snake_agents.games.battle.web.client import BAD, LATE, Client, Reply, client_for
from snake_agents.games.battle.web.mirror import Request
from snake_env.battle.board import DIRECTIONS
from snake_env.engine.batch import Batch
from snake_env.support import checks
from snake_env.support.checks import BadValue

#: In seconds, for a host that first has to wake its bot.
_TIME_TO_GREET = 10.0
_LONGEST_SHOUT = 256
_ADVICE = {LATE: " After its URL, #timeout=1000 gives it more time, and #at_once=1 less to do."}
_warned: set[tuple[str, str]] = set()


class WebAgent(Agent):
    """Asks a bot for moves, `at_once` requests at a time at most. `timeout` is in milliseconds."""

    OPTIONS: ClassVar = {"actions": "absolute"}
    reads_the_board = True

    def __init__(self, env: Env, url: str, timeout: int = 500, at_once: int = 4) -> None:
        self.url, self.timeout = url, checks.whole("timeout", timeout, 1, 3_600_000)
        self._at_once = checks.whole("at_once", at_once, 1, 256)
        if fault := self.client.send("", None, _TIME_TO_GREET).result().fault:
            raise BadValue(f"no Battlesnake bot answers at {url}: {fault[1]}")
        self.client.hang_up()
        super().__init__(env)

    def _attach(self, env: Env) -> None:
        super()._attach(env)
        self.seat: int = self.batch.game.params.player
        self._counts = {kind: np.zeros(self.batch.count, np.int64) for kind in (LATE, BAD)}
        key = id(self.batch.reset_counts)
        self._caller = _callers.setdefault(key, _Caller(self.batch))
        self._caller.agents[self.seat] = self

    @property
    def client(self) -> Client:
        return client_for(self.url, self._at_once)

    def send(self, path: str, request: Request) -> Future[Reply]:
        game = request["game"] | {"timeout": self.timeout}
        return self.client.send(path, {**request, "game": game}, self.timeout / 1000)

    def act(self, observations: ArrayLike, count: int) -> np.ndarray:
        """A late or bad reply repeats the last move."""
        moves = self.batch.boards.snakes["heading"][:, self.seat].astype(np.int64)
        for board, reply in self._caller.replies_for(self.seat).items():
            move, fault = reply.data.get("move"), reply.fault
            if move in DIRECTIONS:
                moves[board] = DIRECTIONS.index(move)
            else:
                self._note(board, *fault or (BAD, f"its move was {move!a:.40}"))
        return moves

    def _note(self, board: int, kind: str, why: str) -> None:
        self._counts[kind][board] += 1
        if (self.url, kind) not in _warned:
            _warned.add((self.url, kind))
            text = "%s gave a %s reply, so its snake went straight on: %s.%s"
            logging.getLogger(__name__).warning(text, self.url, kind, why, _ADVICE.get(kind, ""))

    def start_counting(self, board: int) -> None:
        for counts in self._counts.values():
            counts[board] = 0

    def counts(self) -> dict[str, np.ndarray]:
        return {kind: counts.copy() for kind, counts in self._counts.items()}

    def finish(self) -> None:
        self._caller.end(list(self._caller.games))
        self.client.hang_up()


@dataclass
class _Game:
    reset_count: int
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    #: The step on which its bots were last asked.
    step: int = -1
    #: By seat: the last request, and the reply to it.
    requests: dict[int, Request] = field(default_factory=dict)
    replies: dict[int, Future[Reply]] = field(default_factory=dict)


class _Caller:
    """Calls all the bots of a batch, so that they think at the same time and share game IDs."""

    def __init__(self, batch: Batch) -> None:
        self._batch, self.agents, self.games = batch, dict[int, WebAgent](), dict[int, _Game]()

    def __getstate__(self) -> dict[str, object]:
        """To the bots, a copy plays new games."""
        return vars(self) | {"games": {}}

    def replies_for(self, seat: int) -> dict[int, Reply]:
        """The seat's reply on each board. The first call of a step sends every seat's request."""
        self._batch.require_started()
        ended, steps = self._batch.ended().tolist(), self._batch.episodes["steps"].tolist()
        reset_counts = self._batch.reset_counts.tolist()
        self.end(
            board
            for board, game in list(self.games.items())
            if ended[board] or game.reset_count != reset_counts[board]
        )
        due = {}
        for board in np.flatnonzero(np.logical_not(ended)).tolist():
            game = self.games.get(board) or self.games.setdefault(board, _Game(reset_counts[board]))
            if game.step != steps[board]:
                game.step, due[board] = steps[board], self._requests(board, game, only_living=True)
        starts = []
        for board, requests in due.items():
            for new in requests.keys() - self.games[board].requests.keys():
                self.agents[new].start_counting(board)
                starts.append(self.agents[new].send("start", requests[new]))
        _wait_for(starts)
        for board, requests in due.items():
            game = self.games[board]
            game.requests |= requests
            game.replies = {}
            for mover, request in requests.items():
                game.replies[mover] = self.agents[mover].send("move", request)
        _wait_for([reply for board in due for reply in self.games[board].replies.values()])
        asked = {board: game for board, game in self.games.items() if seat in game.replies}
        return {board: game.replies[seat].result() for board, game in asked.items()}

    def end(self, boards: Iterable[int]) -> None:
        """Send `/end` for these boards. For one that was reset already, repeat its last request."""
        sent = []
        for board in boards:
            game = self.games.pop(board)
            is_there = self._batch.reset_counts[board] == game.reset_count
            requests = self._requests(board, game, only_living=False) if is_there else game.requests
            sent += [self.agents[seat].send("end", requests[seat]) for seat in requests]
        _wait_for(sent)

    def _requests(self, board: int, game: _Game, only_living: bool) -> dict[int, Request]:
        """The request for each seat: of the living bots, or of all that have played this game."""
        view, alive = self._batch.view(board), self._batch.boards.snakes["alive"][board]
        seats = list(game.requests)
        if only_living:
            seats = [seat for seat in self.agents if alive[seat]]
        if not seats:
            return {}
        request = view.request(seats[0], game.id)
        snakes = dict(zip(np.flatnonzero(alive).tolist(), request["board"]["snakes"], strict=True))
        for seat, future in game.replies.items():
            if seat in snakes and not future.cancelled():
                data, seconds, _ = future.result()
                shout = shout if isinstance(shout := data.get("shout"), str) else ""
                latency = f"{seconds * 1000:.0f}"
                snakes[seat] |= {"latency": latency, "shout": shout[:_LONGEST_SHOUT]}
        yous = {seat: snakes.get(seat) or view.request(seat)["you"] for seat in seats}
        return {seat: request | {"you": you} for seat, you in yous.items()}


#: By the `id` of a batch's `reset_counts`, an array that all its views share.
_callers = weakref.WeakValueDictionary[int, _Caller]()


def _wait_for(futures: list[Future[Reply]]) -> None:
    try:
        wait(futures)
    finally:  # after Ctrl-C, the process must not first send all that is queued
        for future in futures:
            future.cancel()
