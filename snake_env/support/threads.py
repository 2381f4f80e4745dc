"""Runs a kernel on several cores.

Numba's own pools abort when two Python threads use them, or after a fork. Kernels release the
GIL, so a plain thread pool does as well and has neither fault.
"""

import contextlib
import ctypes
import functools
import math
import os
import sys
import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from time import perf_counter

_THREAD_LIMITS = ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS")
#: A thread that gets fewer seconds of work than this costs more than it saves.
_LEAST_WORK = 40e-6
#: The caller's head start covers no more than a slow wake, in seconds.
_LONGEST_HEAD_START = 200e-6


class Lock(type(threading.RLock())):  # type: ignore[misc]
    """A re-entrant lock whose copy is a new one."""

    def __reduce__(self) -> tuple:
        return Lock, ()


def usable_cores() -> int:
    """The least of what the machine, its container and the user's thread limits allow."""
    from loky import cpu_count  # slow to import, and needless for a small batch

    # OpenMP takes a list, with a number for each depth of nesting.
    limits = [os.environ.get(name, "").partition(",")[0].strip() for name in _THREAD_LIMITS]
    return min([cpu_count(), *(int(text) for text in limits if text.isdecimal() and int(text))])


class _Part:
    """Some of the boards. Whichever thread comes first does their work."""

    def __init__(self, kernel: Callable, args: tuple) -> None:
        self._kernel, self._waiting = kernel, [args]
        # Re-entrant, since Ctrl-C can come just after the caller has taken it.
        self._lock = threading.RLock()
        self.error: BaseException | None = None

    def run(self, wait: bool) -> bool:
        """Do the work, unless another thread has begun it. Returns whether it was done before."""
        if not self._lock.acquire(wait):
            return False
        try:
            if not self._waiting:
                return True
            self._kernel(*self._waiting.pop())
        except BaseException as error:
            self.error = error
        finally:
            self._lock.release()
        return False


class _Pool:
    """Threads that sleep until there are parts. ThreadPoolExecutor would add a fifth to a step."""

    def __init__(self) -> None:
        self._offers = SimpleQueue[tuple[_Part, int]]()
        #: The core that this thread is on, or -1 where the system does not say.
        self._core: Callable[[], int] = lambda: -1
        if sys.platform == "linux":  # `PyDLL` keeps the GIL during a call
            self._core = getattr(ctypes.PyDLL(None), "sched_getcpu", self._core)
        for _ in range(max(usable_cores() - 1, 1)):
            threading.Thread(target=self._work, name="snake_env", daemon=True).start()

    def offer(self, part: _Part) -> None:
        self._offers.put((part, self._core()))

    def _work(self) -> None:
        while True:
            self._help(*self._offers.get())

    def _help(self, part: _Part, callers_core: int) -> None:
        if callers_core >= 0 and callers_core == self._core():
            _leave_core(callers_core)
        part.run(wait=False)


def _leave_core(core: int) -> None:
    """Move this thread to another core, without binding it there.

    Once Linux has woken a thread on the caller's core, it goes on doing so while others are idle.
    """
    if sys.platform == "linux":
        with contextlib.suppress(OSError):  # there may be no other, or a sandbox may forbid it
            allowed = os.sched_getaffinity(0)
            os.sched_setaffinity(0, allowed - {core})
            os.sched_setaffinity(0, allowed)


_pool = functools.cache(_Pool)
if hasattr(os, "register_at_fork"):  # a child has none of the pool's threads
    os.register_at_fork(after_in_child=_pool.cache_clear)


class Pace:
    """What the calls so far tell of how to share one kind of work.

    That depends on the machine and on what else it does, so it is learnt as steps go by.
    """

    def __init__(self) -> None:
        #: How long the work takes one thread, for each board.
        self.seconds = math.inf
        #: How much more the caller takes than the others, which must wake, as a part of theirs.
        self.head_start = 0.0

    def learn(self, seconds: float, boards: int, were_others_late: bool | None = None) -> None:
        """Note the caller's own time and boards. It aims to wait for others on one call in five."""
        # It falls slowly: to do heavy work alone costs more than to share light work.
        earlier = 0.8 * self.seconds if self.seconds < math.inf else 0
        self.seconds = max(seconds / boards, earlier)
        if were_others_late is not None:
            head_start = self.head_start + (0.016 if were_others_late else -0.004)
            most = _LONGEST_HEAD_START / max(seconds, 2 * _LONGEST_HEAD_START)
            self.head_start = min(max(head_start, 0), most)


def run_split(
    kernel: Callable,
    args: tuple,
    scratches: Sequence[object],
    stop: int,
    start: int = 0,
    pace: Pace | None = None,
) -> None:
    """Call `kernel(*args, scratch, start, stop)` over these boards, in a part for each scratch.

    The caller does the last part, and then each that no other thread has begun, so a part must
    never wait for another. With a `pace`, light work is cut into fewer parts.
    """
    threads, count = len(scratches), stop - start
    if threads == 1:
        kernel(*args, scratches[0], start, stop)
        return
    if pace and count * pace.seconds < threads * _LEAST_WORK:
        threads = int(count * pace.seconds / _LEAST_WORK)
    if pace and threads <= 1:
        began = perf_counter()
        kernel(*args, scratches[0], start, stop)
        pace.learn(perf_counter() - began, count)
        return
    share = count / (threads + (pace.head_start if pace else 0))
    cuts = [start + round(place * share) for place in range(threads)]
    parts = [
        _Part(kernel, (*args, scratches[at], *cuts[at - 1 : at + 1])) for at in range(1, threads)
    ]
    try:
        for part in parts:
            _pool().offer(part)
        began = perf_counter()
        kernel(*args, scratches[0], cuts[-1], stop)
        seconds = perf_counter() - began
        were_done = [part.run(wait=False) for part in reversed(parts)]
    finally:  # after Ctrl-C too, no thread may still be writing when the caller steps again
        for part in parts:
            part.run(wait=True)
    if pace and stop > cuts[-1]:
        pace.learn(seconds, stop - cuts[-1], not all(were_done))
    for part in parts:
        if part.error:
            raise part.error
