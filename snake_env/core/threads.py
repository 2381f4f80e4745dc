"""Runs a kernel on several cores.

Numba's own pools abort when two Python threads use them, or after a fork. Kernels release the
GIL, so a plain thread pool does as well and has neither fault.
"""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(usable_cores(), thread_name_prefix="snake_env")


if hasattr(os, "register_at_fork"):
    # A child has none of the pool's threads, and would wait for them for ever.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def run_split(kernel: Callable, args: tuple, scratches: list[Any], count: int) -> None:
    """Call `kernel(*args, scratch, start, stop)` over `count` boards, a thread for each scratch."""
    threads = len(scratches)
    if threads == 1:
        kernel(*args, scratches[0], 0, count)
        return
    cuts = [count * part // threads for part in range(threads + 1)]
    others = [
        _pool().submit(kernel, *args, scratches[part], cuts[part], cuts[part + 1])
        for part in range(1, threads)
    ]
    try:
        kernel(*args, scratches[0], 0, cuts[1])
        for other in others:
            other.result()
    except BaseException:
        # After Ctrl-C, no thread may still be writing when the caller steps again.
        wait(others)
        raise
