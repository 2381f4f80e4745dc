"""A guarded process, as the one that started it sees it."""

import contextlib
import os
import pickle
import re
import sys
import weakref
from pathlib import Path
from time import perf_counter
from typing import Any, BinaryIO

import psutil

from snake_agents.play import stopwatch
from snake_agents.play.failures import ERROR, TIMEOUT, Failed, Failure, is_ours
from snake_agents.play.guard.channel import SIGNAL, Channel
from snake_agents.play.guard.inside import STACK_HEADING, ProcessSettings, map_shared
from snake_agents.play.guard.launcher import kill_descendants, launcher
from snake_agents.play.guard.printing import KEPT
from snake_agents.play.stopwatch import DEADLINE, IS_STOPPING, SHARED
from snake_agents.sources.source import AgentSource
from snake_agents.support.trust import is_trusting

#: How much a process may grow, in bytes.
MOST_MEMORY = 2**31
#: Windows can only kill a process outright.
HAS_SIGTERM = sys.platform != "win32"
_POLL_MS = 25
# A move that is only a little late ends by itself, and its process is kept.
_LENIENCE = 0.05
_CRASH = re.compile(r"(?:Fatal Python error|Windows fatal exception): (.+)")
#: How faulthandler writes a letter that is not ASCII.
_ESCAPE = re.compile(r"\\(?:x([89a-f][0-9a-f])|u([0-9a-f]{4})|U(00[01][0-9a-f]{5}))")


class GuardedProcess:
    """A new process, which is ended if it misses its deadline or takes too much memory."""

    def __init__(self, source: AgentSource, numbers: int, may_warm_up: bool) -> None:
        """For `source`, which it has yet to load. The two processes share `numbers` floats."""
        timeout = source.move_timeout
        assert timeout
        self._size = size = 8 * (len(SHARED) + numbers) + KEPT
        here = (str(Path.cwd()), sys.path, dict(os.environ), is_trusting())
        printing = (source.name, source.most_printed)
        stopping = (timeout, may_warm_up, HAS_SIGTERM)
        settings = ProcessSettings(*here, source.env_id, size, *stopping, *printing)
        connection = launcher().start(settings)
        pid, name = connection.recv()
        # Windows opens another process's temporary file only as a temporary one.
        self._file = os.fdopen(os.open(name, os.O_RDWR | getattr(os, "O_TEMPORARY", 0)), "r+b")
        self.process = psutil.Process(pid)
        self.shared, self._printed = map_shared(self._file, size)
        connection.send("opened")
        connection.recv()  # it must not be killed while the file has a name
        self._channel = Channel(connection)
        parts = (os.getpid(), self._channel, self.process, self._file)
        self.close = weakref.finalize(self, _end, *parts)
        self._timeout, self._next_check = timeout, perf_counter() + _POLL_MS / 1000
        self._most_memory = self.process.memory_info().rss + MOST_MEMORY

    def printed(self) -> str:
        """The start of what it has printed. That outlasts the process."""
        return bytes(self._printed).rstrip(b"\0").decode(errors="ignore")

    def ask(self, request: bytes, moves: memoryview | None = None) -> Any:
        """Its reply. If none can come, it is ended, and `Failed` is raised.

        If all goes well after a `SIGNAL`, the reply is None, and `moves` has been filled with
        another `SIGNAL` and the actions.
        """
        self.shared[DEADLINE], channel = perf_counter() + stopwatch.BETWEEN_MOVES, self._channel
        try:
            if request is SIGNAL:
                channel.write(SIGNAL)
            else:
                channel.send(request)
            while True:
                has_answered, now = channel.wait(_POLL_MS), perf_counter()
                if now > self._next_check:
                    self._next_check = now + _POLL_MS / 1000
                    if self.process.memory_info().rss > self._most_memory:
                        limit = f"{MOST_MEMORY / 2**30:g} GiB"
                        raise self._stopped(ERROR, f"it took more than {limit} of memory")
                if has_answered:
                    reply = channel.receive_moves(moves) if moves else channel.receive()
                    return pickle.loads(reply) if reply else None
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
            # Either way it writes where it is, and its end closes the connection.
            self.shared[IS_STOPPING] = 1
            if HAS_SIGTERM:
                self.process.terminate()
            while self._channel.wait(500) and self._channel.read(2**16):
                pass
        self._file.seek(self._size)
        stack = self._file.read().decode(errors="replace")
        self.close()
        # On Windows, faulthandler also reports faults that a library goes on to handle.
        if cause == ERROR and (crashes := _CRASH.findall(stack)):
            message = f"its process crashed: {crashes[-1]}"
        stack = stack.rpartition(STACK_HEADING)[2]
        stack = _ESCAPE.sub(lambda found: chr(int("".join(found.groups("")), 16)), stack)
        frames = re.findall(r'File "(.*)", line (\d+) in (.*)', stack)[::-1]
        timed = (at for at, frame in enumerate(frames) if frame[0].endswith("stopwatch.py"))
        theirs = [frame for frame in frames[next(timed, 0) :] if not is_ours(frame[0])]
        lines = ['  File "{}", line {}, in {}'.format(*frame) for frame in theirs]
        where = "\n".join(["Stopped at (most recent call last):", *lines[-12:]]) if lines else ""
        return Failed(Failure(cause, message, where))


def _end(owner: int, channel: Channel, process: psutil.Process, file: BinaryIO) -> None:
    channel.close()
    file.close()
    if os.getpid() == owner:
        kill_descendants(process)
        with contextlib.suppress(psutil.Error):
            process.kill()
        if sys.platform == "win32":  # until it has gone, its working folder cannot be removed
            with contextlib.suppress(psutil.Error):
                process.wait(1)
