"""What runs in a guarded process."""

import contextlib
import faulthandler
import mmap
import operator
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO, Any, NamedTuple

from snake_agents.core import thoughts
from snake_agents.play.failures import Failure, OpponentFailed
from snake_agents.play.guard.channel import HEADER, SIGNAL, Channel
from snake_agents.play.guard.printing import KEPT, NamedOutput
from snake_agents.play.stopwatch import (
    IS_STOPPING,
    LOADING,
    SHARED,
    GuardedStopwatch,
    Shared,
    Stopwatch,
)
from snake_agents.sources.source import AgentSource, Input, LoadedAgent
from snake_agents.support.options import Options
from snake_agents.support.trust import trusting
from snake_env.engine import registry

#: Makes an object whose methods the guard calls. Its last argument is memory that both can read.
MakeHandler = Callable[[LoadedAgent, Stopwatch, Shared], object]
#: What faulthandler writes before a stack.
STACK_HEADING = "Stack (most recent call first):"
_POLL_SECONDS = 0.1


class ProcessSettings(NamedTuple):
    """What a process takes over from the one that asked for it."""

    folder: str
    path: list[str]
    environment: dict[str, str]
    trust: bool
    env_id: str
    #: The bytes that both can read: numbers, and then what the agent has printed.
    shared_size: int
    timeout: float
    may_warm_up: bool
    #: Whether SIGTERM makes it write its stack. If not, a thread waits for `IS_STOPPING`.
    has_sigterm: bool
    name: str
    most_printed: int


class Job(NamedTuple):
    """The first request to a process: the agent to load, and the handlers to make for it."""

    source: AgentSource
    registration: registry.Registration
    options: Options
    handlers: Mapping[str, MakeHandler]


class Description(NamedTuple):
    """The reply to a `Job`: what the guard needs to know of an agent that it has not loaded."""

    takes: Input = "board"
    #: Its own `obs` and `actions`, as text.
    options: Mapping[str, str] = {}
    #: Whether it is an object that learns, of which each episode gets a copy.
    is_copied: bool = False

    @classmethod
    def of(cls, loaded: LoadedAgent, given: Options) -> "Description":
        return cls(loaded.takes, loaded.own_options(given), loaded.for_judging() is not loaded)


def map_shared(file: IO[bytes], size: int) -> tuple[Shared, memoryview]:
    """The numbers, and the room for what is printed. The file is left just past them."""
    memory = memoryview(mmap.mmap(file.fileno(), size))
    file.seek(size)  # on Windows mmap rewinds it, and a stack would be written over the numbers
    return memory[:-KEPT].cast("d"), memory[-KEPT:]


def serve(connection: Connection, settings: ProcessSettings) -> None:
    """Load the agent, and then answer each call until the guard hangs up."""
    os.chdir(settings.folder)
    sys.path[:], sys.argv[:] = settings.path, ["agent"]
    os.environ.update(settings.environment)
    with contextlib.suppress(EOFError, OSError), trusting(settings.trust):
        shared, printed = _share_file(connection, settings)
        output = NamedOutput(sys.stderr, printed, settings.name, settings.most_printed)
        sys.stdout = sys.stderr = output
        watch, pid = GuardedStopwatch(shared, settings.timeout, settings.may_warm_up), os.getpid()
        guest, channel = _Guest(watch, shared[len(SHARED) :]), Channel(connection)
        reply = _answer(watch.within, (LOADING, guest.load, channel.receive()), False)
        while os.getpid() == pid:  # a process that the agent forked must not answer
            output.flush()
            channel.send(pickle.dumps(reply))
            request = channel.receive() or _play_on(guest.seat.play_on, channel, output)
            if isinstance(request, Failure):
                reply = request, []
                continue
            method, arguments, is_watched = pickle.loads(request)
            reply = _answer(operator.attrgetter(method)(guest), arguments, is_watched)
    os._exit(0)  # whatever threads the agent started


def _play_on(
    move: Callable[[], memoryview], channel: Channel, output: NamedOutput
) -> bytes | Failure:
    """Make a move for each `SIGNAL`, the first of which has come. Returns what ends that.

    The process wakes with cold caches, so each call that is spared here saves a microsecond.
    """
    write, read, pid = channel.write, channel.read, os.getpid()
    while True:
        try:
            moves = move()
        except BaseException as error:
            return Failure.of(error)
        if os.getpid() != pid:
            raise EOFError
        if output.unfinished_line:
            output.flush()
        if (written := write(moves)) < len(moves):
            channel.write_all(moves[written:])
        if (start := read(HEADER)) != SIGNAL and (request := channel.finish(start)):
            return request


def _share_file(connection: Connection, settings: ProcessSettings) -> tuple[Shared, memoryview]:
    """Share a file with the guard: the numbers, and after them the stack, if this process dies.

    Once both have it open, it loses its name, so that no way of ending leaves it behind.
    """
    with tempfile.NamedTemporaryFile(buffering=0, prefix="snake-guard-") as file:
        file.truncate(settings.shared_size)
        stack = os.dup(file.fileno())
        faulthandler.enable(stack, all_threads=False)
        shared, printed = map_shared(file, settings.shared_size)
        if sys.platform != "win32" and settings.has_sigterm:
            faulthandler.register(signal.SIGTERM, stack, all_threads=False, chain=True)
        else:
            threading.Thread(target=_stop_when_asked, args=(shared, stack), daemon=True).start()
        connection.send((os.getpid(), file.name))
        connection.recv()
    connection.send("unlinked")
    return shared, printed


def _stop_when_asked(shared: Shared, stack: int) -> None:
    """Write the main thread's stack as faulthandler would, and exit. This needs the GIL."""
    while not shared[IS_STOPPING]:
        time.sleep(_POLL_SECONDS)
    frames = traceback.walk_stack(sys._current_frames()[threading.main_thread().ident or 0])
    lines = [f'File "{f.f_code.co_filename}", line {at} in {f.f_code.co_name}' for f, at in frames]
    os.write(stack, "\n".join([STACK_HEADING, *lines]).encode(errors="replace"))
    os._exit(1)


class _Guest:
    """The loaded agent. Its handlers are attributes, so that a request can name their methods."""

    #: The handler that a `SIGNAL` is for.
    seat: Any

    def __init__(self, watch: Stopwatch, shared: Shared) -> None:
        self._watch, self._shared, self._for_good = watch, shared, contextlib.ExitStack()

    def load(self, pickled_job: bytes) -> Description:
        job: Job = pickle.loads(pickled_job)
        if (game := job.registration).env_id not in registry.GAMES:
            registry.register(game.env_id, game.game, game.name, envs=None, **game.presets)
        if folder := job.source.working_folder:
            sys.path[:] = [str(Path(entry).absolute()) for entry in sys.path]
            os.chdir(folder)
        self._loaded = loaded = job.source.load_to_play(job.options)
        self._late_helpers = self._for_good.enter_context(loaded.imports())
        self._as_loaded = loaded.state_digest()
        for name, make in job.handlers.items():
            handler = make(loaded._replace(file=None).for_judging(), self._watch, self._shared)
            setattr(self, name, handler)
        return Description.of(loaded, job.options)

    def has_changed(self) -> bool:
        """The digest does not reach a helper that a move has imported, so one of those counts."""
        return bool(self._late_helpers) or self._loaded.state_digest() != self._as_loaded


def _answer(function: Callable, arguments: tuple, is_watched: bool) -> tuple[object, list]:
    """What came of the call, and what the agent drew meanwhile."""
    if is_watched:
        with thoughts.collect() as marks:
            return _answer(function, arguments, False)[0], marks
    try:
        return function(*arguments), []
    except OpponentFailed as error:
        return error, []
    except BaseException as error:
        return Failure.of(error), []
