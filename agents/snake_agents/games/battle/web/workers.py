"""The threads that ask a served agent for moves, and which game each of them has."""

import asyncio
import contextlib
import contextvars
import functools
from collections import Counter, OrderedDict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from time import perf_counter

from snake_agents.base.warn_once import WarnOnce
from snake_agents.games.battle.search.tree import SIDES
from snake_agents.games.battle.web.host import BotHost, MoveRequest
from snake_agents.games.battle.web.mirror import Request, new_batch, safe_move
from snake_agents.play.failures import Failed, Failure
from snake_agents.play.guard.guard import Guard
from snake_agents.play.stopwatch import Stopwatch
from snake_agents.sources.source import AgentSource
from snake_agents.support.options import Options
from snake_env.battle.game import Battle
from snake_env.support.checks import BadValue
from snake_env.support.threads import usable_cores

#: The snakes that are remembered in all, though each worker may have a few.
MOST_SNAKES, _SNAKES_EACH = 64, 8
#: The calls that may wait for one worker.
_LONGEST_QUEUE = 64
#: A game that has been silent for this many of its timeouts takes none of its worker's time.
_SILENCE = 4
#: An agent is told to end this many seconds early for each worker that shares its core, since it
#: and its reply may both have to wait for that core.
_SLACK = 0.018
_WARM_UP_SECONDS = 0.02


class Worker:
    """A thread with its own `BotHost`, which for a guarded agent runs in a process of its own."""

    def __init__(self, warn: Callable[[Failure], None], samples: list[Request]) -> None:
        self._warn, self._samples, self._queue = warn, samples, list[Future]()
        self._thread, self._context = ThreadPoolExecutor(1), contextvars.copy_context()
        self._host: BotHost | Guard | None = None

    def _later(self, function: Callable, *arguments: object) -> Future:
        return self._thread.submit(self._context.run, function, *arguments)  # it holds `--trust`

    def begin(self, new_host: Callable[[], BotHost | Guard]) -> Future:
        def set_up() -> None:
            self._host = new_host()
            self._warm_up()

        return self._later(set_up)

    def ask(self, method: str, query: MoveRequest, slack: float, snakes: int) -> Future | None:
        """Queue a call, whose time `snakes` must share. Its result is None if the agent fails."""
        return self._enqueue(self._answer, method, query, slack, snakes)

    def forget(self, key: int) -> None:
        self._enqueue(self._call, "end", key)

    def _enqueue(self, function: Callable, *arguments: object) -> Future | None:
        """Queue the call, or return None if the queue is full."""
        self._queue = [call for call in self._queue if not call.done()]
        if len(self._queue) == _LONGEST_QUEUE:
            return None
        self._queue.append(self._later(function, *arguments))
        return self._queue[-1]

    @property
    def _was_stopped(self) -> bool:
        return isinstance(self._host, Guard) and not self._host.is_running

    def _answer(self, method: str, query: MoveRequest, slack: float, snakes: int) -> str | None:
        if (now := perf_counter()) > query.deadline:
            return None  # it has waited too long to be of use
        seconds = (query.deadline - slack - now) / snakes
        result = self._call(method, query._replace(deadline=now + seconds))
        if self._was_stopped:
            self._later(self._warm_up)
        return result

    def _call(self, method: str, argument: MoveRequest | int) -> str | None:
        try:
            if isinstance(self._host, Guard):
                return self._host.call(f"bot.{method}", argument)
            return getattr(self._host, method)(argument)
        except Failed as failed:
            self._warn(failed.failure)
        except BaseException as error:  # an unguarded file may even call exit()
            self._warn(Failure.of(error))
        return None

    def _warm_up(self) -> None:
        """Make moves that nobody waits for, so that all that they need is compiled and loaded."""
        for request in self._samples:
            self._call("move", MoveRequest(0, request, 0, perf_counter() + _WARM_UP_SECONDS))
            if self._was_stopped:
                return
        self._call("end", 0)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        if isinstance(self._host, Guard):
            self._host.close()


class Workers:
    """The pool of workers. Each snake stays with one, which holds its agent's memory."""

    def __init__(self, source: AgentSource, options: Options, count: int, seed: int | None) -> None:
        self._name, self._warn_once = source.name, WarnOnce()
        self._each, self._cores = max(MOST_SNAKES // count, _SNAKES_EACH), usable_cores()
        new_host: Callable[..., BotHost | Guard] = functools.partial(
            BotHost, source, self._each, seed
        )
        if source.move_timeout:
            new_host = functools.partial(_guard, source, options, new_host)
        else:
            loaded = source.load(options).for_judging()
            new_host, options = functools.partial(new_host, loaded, Stopwatch()), loaded.options
        samples = _samples(Battle(**options))
        safe_move(samples[0])
        self._workers = [Worker(self.warn, samples) for _ in range(count)]
        self._workers[0].begin(new_host).result()  # it compiles for all
        for begun in [worker.begin(new_host) for worker in self._workers[1:]]:
            begun.result()
        #: By key, the snake's worker, and until when it counts as busy with it.
        self._snakes: OrderedDict[int, tuple[Worker, float]] = OrderedDict()

    async def ask(self, method: str, query: MoveRequest) -> str | None:
        """The host's answer, or None if it fails or has none by the deadline."""
        worker, loads = self._worker_for(query), self._loads()
        left = query.deadline - perf_counter()
        slack = min(_SLACK * max(len(loads) / self._cores, 1), left / 2)
        if future := worker.ask(method, query, slack, max(loads[worker], 1)):
            # Shielded, so that it stays in the worker's count until it has left the queue.
            with contextlib.suppress(TimeoutError):
                return await asyncio.wait_for(asyncio.shield(asyncio.wrap_future(future)), left)
        if method == "move":
            self.warn(Failure("timeout", "it had no move in time"))
        return None

    def _loads(self) -> Counter[Worker]:
        """How many snakes each busy worker has."""
        now = perf_counter()
        return Counter(worker for worker, until in self._snakes.values() if until > now)

    def _worker_for(self, query: MoveRequest) -> Worker:
        worker, _ = self._snakes.pop(query.key, (None, 0))
        worker = worker or min(self._workers, key=self._loads().__getitem__)
        self._snakes[query.key] = worker, perf_counter() + _SILENCE * query.timeout
        if len(self._snakes) > self._each * len(self._workers):
            self.forget(next(iter(self._snakes)))
        return worker

    def forget(self, key: int) -> None:
        if key in self._snakes:
            self._snakes.pop(key)[0].forget(key)

    def warn(self, failure: Failure) -> None:
        """Each kind of failure is logged once."""
        kind = failure.cause, failure.traceback.rpartition("\n")[0]
        text = f"{self._name}: {failure.message}; a safe move is played in its place"
        self._warn_once(kind, f"{text}\n{failure.traceback}".rstrip())

    def close(self) -> None:
        for worker in self._workers:
            worker.close()


def _guard(source: AgentSource, options: Options, make_host: Callable) -> Guard:
    guard = Guard(source, options, {"bot": make_host})
    if failure := guard.given_up:
        raise BadValue(f"{source}: {failure}\n{failure.traceback}")
    return guard


def _samples(home: Battle) -> list[Request]:
    """First-turn requests for warming up: one for each size of board that the agent can play."""
    requests = []
    for size in dict.fromkeys([home.config.size, *((side, side) for side in SIDES)]):
        batch = new_batch(
            home, {"size": size, "snakes": min(home.seats, 4), "wrap": home.config.wrap}
        )
        batch.reset([0])
        if batch.game.observation_space == home.observation_space:
            requests.append(batch.view(0).request(0))
    return requests
