"""Runs a kernel on several cores.

Numba's own pools abort when two Python threads use them, or after a fork. Kernels release the
GIL, so a plain thread pool does as well and has neither fault.
"""

import functools
import os
import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue

_THREAD_LIMITS = ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS")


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


@functools.cache
def _jobs() -> SimpleQueue:
    """A pool of threads. The futures of ThreadPoolExecutor would add a fifth to a step."""
    jobs: SimpleQueue = SimpleQueue()
    for _ in range(max(usable_cores() - 1, 1)):
        threading.Thread(target=_work, args=(jobs,), name="snake_env", daemon=True).start()
    return jobs


def _work(jobs: SimpleQueue) -> None:
    while True:
        _run(*jobs.get())


def _run(kernel: Callable, args: tuple, finished: SimpleQueue) -> None:
    try:
        kernel(*args)
    except Exception as error:
        finished.put(error)
    else:
        finished.put(None)


if hasattr(os, "register_at_fork"):
    # A child has none of the pool's threads, and would wait for them for ever.
    os.register_at_fork(after_in_child=_jobs.cache_clear)


class HeadStart:
    """How much more work the calling thread takes than the others, which need time to wake.

    That time depends on the machine and on what else it does, so it is learnt as steps go by.
    """

    def __init__(self) -> None:
        #: As a part of one thread's boards.
        self.part = 1 / 8

    def learn(self, had_to_wait: bool) -> None:
        """Adjust `part` so that the caller, itself slow to wake, waits on one step in five."""
        self.part = min(max(self.part + (0.016 if had_to_wait else -0.004), 0), 0.5)


def run_split(
    kernel: Callable,
    args: tuple,
    scratches: Sequence[object],
    stop: int,
    start: int = 0,
    head_start: HeadStart | None = None,
) -> None:
    """Call `kernel(*args, scratch, start, stop)` over these boards, a thread for each scratch."""
    threads, count = len(scratches), stop - start
    if threads == 1:
        kernel(*args, scratches[0], start, stop)
        return
    share = int(count / (threads + (head_start.part if head_start else 0)))
    finished: SimpleQueue = SimpleQueue()
    helpers = 0
    try:
        for part in range(1, threads):
            cuts = (start + (part - 1) * share, start + part * share)
            _jobs().put((kernel, (*args, scratches[part], *cuts), finished))
            helpers += 1
        kernel(*args, scratches[0], start + helpers * share, stop)
        if head_start:
            head_start.learn(had_to_wait=finished.qsize() < helpers)
    finally:  # after Ctrl-C too, no thread may still be writing when the caller steps again
        errors = [finished.get() for _ in range(helpers)]
    if error := next(filter(None, errors), None):
        raise error
