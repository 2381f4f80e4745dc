"""A guarded process, as the one that started it sees it."""

import contextlib
import os
import pickle
import re
import selectors
import sys
import weakref
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from time import perf_counter
from typing import Any, BinaryIO

import cloudpickle
import psutil

from snake_agents.base import stopwatch, thoughts
from snake_agents.base.failures import ERROR, TIMEOUT, Failed, Failure, OpponentFailed, is_ours
from snake_agents.base.guard.inside import Job, MakeHost, Setting, map_numbers
from snake_agents.base.guard.launcher import kill_descendants, launcher
from snake_agents.base.specs import Options, is_hand_written, names_code
from snake_agents.base.stopwatch import DEADLINE, IS_WARMING_UP, SHARED, Shared
from snake_agents.base.trust import is_trusting
from snake_env.engine import checks
from snake_env.engine.registry import find_game
from snake_env.engine.sources import split_reference

#: How much a process may grow, in bytes.
MOST_MEMORY = 2**31
#: An agent is given up when it has hung or crashed in this many more episodes than it has
#: finished; in twice as many, if it has finished any.
STRIKES = 3
_MOST_CREDIT = 10
_POLL = 0.025
# A move that is only a little late ends by itself, and its process is kept.
_LENIENCE = 0.05


@dataclass(frozen=True)
class Guarded:
    """It can stand wherever its agent can."""

    agent: object
    move_timeout: float
    #: A file that hangs as it loads is waited for once, not once for each seat and side.
    hung_loading: list[Failure] = field(default_factory=list, compare=False, repr=False)

    def __str__(self) -> str:
        if names_code(self.agent):
            return str(self.agent)
        return getattr(self.agent, "__name__", type(self.agent).__name__)


def guarded(agent: object, move_timeout: float | None) -> object:
    """A hand-written agent under a guard. Any other, and any with no timeout, stays as it is."""
    if move_timeout is None or not checks.number("move_timeout", move_timeout, 0, 1e6):
        return agent
    if isinstance(agent, Guarded) or not is_hand_written(agent):
        return agent
    file = split_reference(str(agent))[0] if names_code(agent) else None
    if file and not file.is_file():
        raise checks.BadValue(f"there is no file {file}")
    return Guarded(agent, move_timeout)


def guarding_opponents(options: Options, move_timeout: float | None) -> Options:
    """The game's options, with the agent files among its opponents guarded."""

    def guard(agent: object) -> object:
        if isinstance(agent, list | tuple):
            return list(map(guard, agent))
        return guarded(agent, move_timeout) if names_code(agent) else agent

    return {key: guard(it) if key == "opponents" else it for key, it in options.items()}


class _Process:
    def __init__(self, agent: Guarded, env_id: str, numbers: int, may_warm_up: bool) -> None:
        self._size = size = 8 * (len(SHARED) + numbers)
        here = (str(Path.cwd()), sys.path, dict(os.environ), is_trusting())
        setting = Setting(*here, env_id, size, agent.move_timeout, may_warm_up)
        self.connection = launcher().start(setting)
        pid, name = self.connection.recv()
        # Windows opens another process's temporary file only as a temporary one.
        self._file = os.fdopen(os.open(name, os.O_RDWR | getattr(os, "O_TEMPORARY", 0)), "r+b")
        self.process, self.shared = psutil.Process(pid), map_numbers(self._file, size)
        self.connection.send("opened")
        self.connection.recv()  # it must not be killed while the file has a name
        parts = (os.getpid(), self.connection, self.process, self._file)
        self.close = weakref.finalize(self, _end, *parts)
        self._replies = selectors.DefaultSelector()  # `poll` would make one for each move
        self._replies.register(self.connection, selectors.EVENT_READ)
        self._timeout, self._checked_at = agent.move_timeout, perf_counter()
        self._most_memory = self.process.memory_info().rss + MOST_MEMORY

    def ask(self, request: bytes) -> Any:
        """Its reply. If none can come, it is ended, and `Failed` is raised."""
        self.shared[DEADLINE] = perf_counter() + stopwatch.BETWEEN_MOVES
        try:
            self.connection.send_bytes(request)
            while True:
                has_replied, now = self._replies.select(_POLL), perf_counter()
                if now > self._checked_at + _POLL:
                    self._checked_at = now
                    if self.process.memory_info().rss > self._most_memory:
                        limit = f"{MOST_MEMORY / 2**30:g} GiB"
                        raise self._stopped(ERROR, f"it took more than {limit} of memory")
                if has_replied:
                    return pickle.loads(self.connection.recv_bytes())
                if now > self.shared[DEADLINE] + _LENIENCE:
                    limit = f"a move may take {self._timeout:g} s"
                    raise self._stopped(TIMEOUT, f"it did not answer in time; {limit}")
        except (EOFError, OSError, psutil.Error):
            raise self._stopped(ERROR, "its process crashed or exited") from None
        except BaseException:  # a later reply would be taken for that of the next call
            self.close()
            raise

    def _stopped(self, cause: str, message: str) -> Failed:
        kill_descendants(self.process)
        with contextlib.suppress(EOFError, OSError, psutil.Error):
            self.process.terminate()  # it writes where it is, and its end closes the connection
            while self.connection.poll(0.5):
                self.connection.recv_bytes()
        self._file.seek(self._size)
        stack = self._file.read().decode(errors="replace")
        self.close()
        if fatal := re.match(r"Fatal Python error: (.+)", stack):
            message = f"its process crashed: {fatal[1]}"
        frames = re.findall(r'File "(.*)", line (\d+) in (.*)', stack)[::-1]
        first = next((i for i, it in enumerate(frames) if it[0].endswith("stopwatch.py")), 0)
        lines = [
            '  File "{}", line {}, in {}'.format(*it) for it in frames[first:] if not is_ours(it[0])
        ]
        where = "\n".join(["Stopped at (most recent call last):", *lines[-12:]]) if lines else ""
        return Failed(Failure(cause, message, where))


def _end(owner: int, connection: Connection, process: psutil.Process, file: BinaryIO) -> None:
    connection.close()
    file.close()
    if os.getpid() == owner:
        kill_descendants(process)
        with contextlib.suppress(psutil.Error):
            process.kill()


class Guard:
    """Calls the methods of a host, which holds the agent. A lost process is replaced."""

    def __init__(
        self, agent: Guarded, env_id: str, options: Options, make_host: MakeHost, numbers: int = 0
    ) -> None:
        self._agent, self._game, self._numbers = agent, find_game(env_id), numbers
        self._job = cloudpickle.dumps(Job(agent.agent, self._game, options, make_host))
        self._process: _Process | None = None
        self._strikes, self._is_proven, self._may_warm_up = 0, False, True
        #: Why it is no longer called.
        self.given_up = next(iter(agent.hung_loading), None)
        self._brought = pickle.dumps({})
        #: The numbers that the host can write. They outlast a kill, until the next call.
        self.shared: Shared = memoryview(bytearray(8 * numbers)).cast("d")
        with contextlib.suppress(Failed):
            self._running()

    @property
    def brought(self) -> Options:
        """The agent's own `obs` and `actions`."""
        return pickle.loads(self._brought)

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.close.alive

    def __getstate__(self) -> dict[str, object]:
        """A copy starts a process of its own."""
        return vars(self) | {"_process": None, "shared": None}

    def _running(self) -> _Process:
        if self.given_up:
            raise Failed(self.given_up)
        if self._process is None or not self.is_running:
            process = _Process(self._agent, self._game.env_id, self._numbers, self._may_warm_up)
            self._process, self.shared = process, process.shared[len(SHARED) :]
            try:
                self._brought = _result(process.ask(self._job))
            except Failed as failed:
                self.given_up = failed.failure
                if self.given_up.cause == TIMEOUT:
                    self.given_up = self.given_up._replace(message="it did not finish loading")
                    self._agent.hung_loading.append(self.given_up)
                self.close()
                raise Failed(self.given_up) from None
        return self._process

    def memory(self) -> memoryview:
        """`shared`, as bytes for the next call. Raises `Failed` if the agent does not load."""
        return self._running().shared[len(SHARED) :].cast("B")

    def call(self, method: str, *arguments: object) -> Any:
        """Raises `Failed` with step 0, or with no step if the agent does not load."""
        process = self._running()
        try:
            return _result(process.ask(pickle.dumps((method, arguments, thoughts.is_watched()), 5)))
        except Failed as failed:
            failed.failure = failure = failed.failure._replace(step=0)
            if failure.cause == TIMEOUT and process.shared[IS_WARMING_UP]:
                self._may_warm_up = False
            raise

    def forget(self) -> None:
        """If the agent has changed its globals, it is loaded anew for the next call."""
        if self.has_changed():
            self.close()

    def has_changed(self) -> bool:
        """Whether the agent has changed its globals since it was loaded."""
        if self.is_running:
            with contextlib.suppress(Failed):
                return self.call("has_changed")
        return False

    def note_success(self, episodes: int = 1) -> None:
        """It finished these."""
        self._strikes, self._is_proven = max(self._strikes - episodes, -_MOST_CREDIT), True

    def note_failure(self, failure: Failure) -> None:
        """Give it up, if it has now cost too much time."""
        self._strikes += not self.is_running or failure.cause == TIMEOUT
        if not self.given_up and self._strikes >= STRIKES * (1 + self._is_proven):
            self.given_up = failure
            self.close()

    def pardon(self) -> None:
        """Clear its record, unless it does not load."""
        self._strikes = 0
        if self.given_up and self.given_up.step is not None:
            self.given_up = None

    def close(self) -> None:
        if self._process is not None:
            self._process.close()


def _result(reply: tuple[object, list[thoughts.Thought]]) -> Any:
    result, marks = reply
    thoughts.add(marks)
    if isinstance(result, Failure):
        raise Failed(result)
    if isinstance(result, OpponentFailed):
        raise result
    return result
