"""What runs in a guarded process."""

import contextlib
import faulthandler
import hashlib
import io
import mmap
import os
import pickle
import signal
import sys
import tempfile
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import IO, NamedTuple, TextIO

import cloudpickle

from snake_agents.base import thoughts
from snake_agents.base.failures import Failure, OpponentFailed
from snake_agents.base.random_streams import RandomStreams
from snake_agents.base.specs import AgentSpec, Options, resolve_agent
from snake_agents.base.stopwatch import LOADING, SHARED, GuardedStopwatch, Shared, Stopwatch
from snake_agents.base.trust import trusting
from snake_env.engine import registry

_MOST_PRINTED = 50_000
#: Makes the object whose methods the guard calls, given the numbers that both can read.
MakeHost = Callable[[AgentSpec, Stopwatch, Shared], object]


class Setting(NamedTuple):
    """What a process takes over from the one that asked for it."""

    folder: str
    path: list[str]
    environment: dict[str, str]
    trust: bool
    env_id: str
    #: The bytes of numbers that both can read.
    shared_size: int
    timeout: float
    may_warm_up: bool


class Job(NamedTuple):
    agent: object
    registration: registry.Registration
    options: Options
    make_host: MakeHost


def map_numbers(file: IO[bytes], size: int) -> Shared:
    return memoryview(mmap.mmap(file.fileno(), size)).cast("d")


class _Rationed(io.TextIOBase):
    """Thirty agents that print on each move would bury the table."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._left = stream, _MOST_PRINTED

    def write(self, text: str) -> int:
        if self._left >= 0:
            self._stream.write(text[: self._left])
            self._left -= 0 if thoughts.is_watched() else len(text)
            if self._left < 0:
                self._stream.write("\n[the rest of what this agent prints is left out]\n")
            self._stream.flush()
        return len(text)

    def __getattr__(self, name: str) -> object:
        return getattr(self._stream, name)

    def fileno(self) -> int:
        return self._stream.fileno()


def serve(connection: Connection, setting: Setting) -> None:
    """Load the agent, and then answer each call until the guard hangs up."""
    os.chdir(setting.folder)
    sys.path[:], sys.argv[:] = setting.path, ["agent"]
    os.environ.update(setting.environment)
    sys.stdout = sys.stderr = _Rationed(sys.stderr)
    with contextlib.suppress(EOFError, OSError), trusting(setting.trust):
        shared = _share_file(connection, setting.shared_size)
        watch, pid = GuardedStopwatch(shared, setting.timeout, setting.may_warm_up), os.getpid()
        guest = _Guest(watch, shared[len(SHARED) :])
        reply = _answer(watch.within, (LOADING, guest.load, connection.recv_bytes()), False)
        while os.getpid() == pid:  # a process that the agent forked must not answer
            connection.send_bytes(pickle.dumps(reply))
            method, arguments, is_watched = pickle.loads(connection.recv_bytes())
            owner = guest if method == "has_changed" else guest.host
            reply = _answer(getattr(owner, method), arguments, is_watched)
    os._exit(0)  # whatever threads the agent started


def _share_file(connection: Connection, size: int) -> Shared:
    """Share a file with the guard: the numbers, and after them the stack, if this process dies.

    Once both have it open, it loses its name, so that no way of ending leaves it behind.
    """
    with tempfile.NamedTemporaryFile(buffering=0, prefix="snake-guard-") as file:
        file.truncate(file.seek(size))
        stack = os.dup(file.fileno())
        faulthandler.enable(stack, all_threads=False)
        if sys.platform != "win32":
            faulthandler.register(signal.SIGTERM, stack, all_threads=False, chain=True)
        connection.send((os.getpid(), file.name))
        shared = map_numbers(file, size)
        connection.recv()
    connection.send("unlinked")
    return shared


class _Guest:
    """The agent, once it is loaded, with the host that plays it."""

    def __init__(self, watch: Stopwatch, shared: Shared) -> None:
        self._watch, self._shared, self._for_good = watch, shared, contextlib.ExitStack()

    def load(self, pickled_job: bytes) -> bytes:
        """Returns the options that the agent brings."""
        job: Job = pickle.loads(pickled_job)
        if (game := job.registration).env_id not in registry.GAMES:
            registry.register(game.env_id, game.game, game.name, envs=None, **game.presets)
        with RandomStreams() as streams:
            streams.start(0)  # for what it draws as it loads
            self._spec = spec = resolve_agent(job.agent, game.env_id, job.options)
        self._for_good.enter_context(spec.imports())
        self._as_loaded = self._digest()
        self.host = job.make_host(spec._replace(file=None), self._watch, self._shared)
        return cloudpickle.dumps(
            {key: it for key, it in spec.options.items() if it is not job.options.get(key)}
        )

    def has_changed(self) -> bool:
        return self._digest() != self._as_loaded

    def _digest(self) -> bytes:
        """Of the agent's code with all the globals that it uses, as far as they can be pickled."""
        with contextlib.suppress(Exception):
            return hashlib.sha256(cloudpickle.dumps(self._spec.make)).digest()
        return b""


def _answer(function: Callable, arguments: tuple, is_watched: bool) -> tuple[object, list]:
    """What came of the call, and what the agent drew meanwhile."""
    with contextlib.ExitStack() as stack:
        marks = stack.enter_context(thoughts.collect()) if is_watched else []
        try:
            return function(*arguments), marks
        except OpponentFailed as error:
            return error, marks
        except BaseException as error:
            return Failure.of(error), marks
