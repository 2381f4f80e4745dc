"""Runs tasks on this machine's cores, or on a Ray cluster."""

import contextlib
import multiprocessing
import os
import pickle
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import cloudpickle

from snake_agents.base.trust import is_trusting, trusting
from snake_env.engine import checks
from snake_env.engine.extras import needs_extra
from snake_env.engine.threads import usable_cores

#: A task whose worker dies is run again, this many times at most.
RETRIES = 2
#: After Ctrl-C, a worker has this long to remove its temporary files.
_SECONDS_TO_TIDY = 0.5
Key = TypeVar("Key")


class LostWorker(OSError):
    def __init__(self) -> None:
        super().__init__(f"its worker died {RETRIES + 1} times")


def count_workers(workers: int | None) -> int:
    return usable_cores() if workers is None else checks.whole("workers", workers, 1, 1024)


def run_tasks(
    function: Callable, tasks: Mapping[Key, tuple], workers: int | None, ray: str | None
) -> Iterator[tuple[Key, Any]]:
    """Each task's key with its result, as they finish. Bad input is a result; a bug is raised."""
    if (workers := count_workers(workers)) == 1 and ray is None:
        return ((key, _caught(function, arguments)) for key, arguments in tasks.items())
    # By value, since no other process can import what was written in a notebook.
    calls = {key: cloudpickle.dumps((function, it)) for key, it in tasks.items()}
    if ray is None:
        return _on_cores(calls, is_trusting(), workers)
    return _on_ray(calls, is_trusting(), ray)


def _caught(function: Callable, arguments: tuple) -> object:
    try:
        return function(*arguments)
    except (checks.BadInput, OSError) as error:
        return error


def _call(call: bytes, trust: bool) -> object:
    with trusting(trust):
        return _caught(*pickle.loads(call))


def _start_worker(lifeline: Connection) -> None:
    """The parent holds the other end of `lifeline`, which closes however the parent ends."""

    def follow_parent() -> None:
        with contextlib.suppress(EOFError, OSError):
            lifeline.recv()
        time.sleep(_SECONDS_TO_TIDY)
        os._exit(1)

    os.dup2(2, 1)  # the parent's stdout is for its results
    threading.Thread(target=follow_parent, daemon=True).start()


def _on_cores(calls: Mapping[Key, bytes], trust: bool, workers: int) -> Iterator[tuple[Key, Any]]:
    """Each worker is a pool of its own, since a pool that loses one process fails all its tasks."""
    context, idle = multiprocessing.get_context("spawn"), list[ProcessPoolExecutor]()
    lifeline, held_end = context.Pipe(duplex=False)

    def run(call: bytes) -> object:
        for _ in range(RETRIES + 1):
            if held_end.closed:
                break
            try:
                pool = idle.pop()
            except IndexError:
                pool = ProcessPoolExecutor(1, context, _start_worker, (lifeline,))
            future = pool.submit(_call, call, trust)
            if not isinstance(future.exception(), BrokenProcessPool):
                idle.append(pool)
                return future.result()
            pool.shutdown()
        return LostWorker()

    threads = ThreadPoolExecutor(workers)
    try:
        keys = {threads.submit(run, call): key for key, call in calls.items()}
        for future in as_completed(keys):
            yield keys[future], future.result()
    except BaseException:
        held_end.close()  # nobody waits for the tasks that still run
        raise
    finally:
        threads.shutdown(cancel_futures=True)
        for pool in idle:
            pool.shutdown()
        lifeline.close()
        held_end.close()


def _on_ray(calls: Mapping[Key, bytes], trust: bool, address: str) -> Iterator[tuple[Key, Any]]:
    with needs_extra("ray"):
        import ray

    with contextlib.ExitStack() as stack:
        if not ray.is_initialized():  # else the caller's connection is used, and stays open
            stack.enter_context(ray.init(address, log_to_driver=False, logging_level="error"))
        remote = ray.remote(max_retries=RETRIES)(_call)
        keys = {remote.remote(call, trust): key for key, call in calls.items()}
        stack.callback(lambda: [ray.cancel(task) for task in keys])
        while keys:
            (done,), _ = ray.wait(list(keys))
            try:
                result = ray.get(done)
            except ray.exceptions.RayTaskError:
                raise
            except ray.exceptions.RayError:
                result = LostWorker()
            yield keys.pop(done), result
