"""Runs tasks on this machine's cores, or on a Ray cluster."""

import multiprocessing
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import Any

from snake_env.engine import checks
from snake_env.engine.extras import needs_extra
from snake_env.engine.threads import usable_cores

#: A task whose worker dies is run again, this many times at most.
RETRIES = 2
Results = Iterator[tuple[Any, Any]]


class LostWorker(OSError):
    def __init__(self) -> None:
        super().__init__(f"its worker died {RETRIES + 1} times")


def run_tasks(
    function: Callable, tasks: Mapping[Any, tuple], workers: int | None, ray: str | None
) -> Results:
    """Each task's key with its result, or the error that it ended in, as they finish."""
    workers = usable_cores() if workers is None else checks.whole("workers", workers, 1, 1024)
    if ray is not None:
        return _on_ray(function, tasks, ray)
    return _here(function, tasks) if workers == 1 else _on_cores(function, tasks, workers)


def _caught(function: Callable, *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except (ValueError, TypeError, OSError, ModuleNotFoundError) as error:
        return error


def _here(function: Callable, tasks: Mapping[Any, tuple]) -> Results:
    for key, arguments in tasks.items():
        yield key, _caught(function, *arguments)


def _on_cores(function: Callable, tasks: Mapping[Any, tuple], workers: int) -> Results:
    """Each worker is a pool of its own, since a pool that loses one process fails all its tasks."""
    idle: list[ProcessPoolExecutor] = []

    def run(arguments: tuple) -> Any:
        for _ in range(RETRIES + 1):
            try:
                pool = idle.pop()
            except IndexError:
                pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            try:
                result = pool.submit(_caught, function, *arguments).result()
            except BrokenProcessPool:
                pool.shutdown()
            else:
                idle.append(pool)
                return result
        return LostWorker()

    threads = ThreadPoolExecutor(workers)
    try:
        keys = {threads.submit(run, arguments): key for key, arguments in tasks.items()}
        for future in as_completed(keys):
            yield keys[future], future.result()
    finally:
        threads.shutdown(cancel_futures=True)
        for pool in idle:
            pool.shutdown()


def _on_ray(function: Callable, tasks: Mapping[Any, tuple], address: str) -> Results:
    with needs_extra("ray"):
        import ray

    with ray.init(address, log_to_driver=False, logging_level="error"):
        remote = ray.remote(max_retries=RETRIES)(_caught)
        keys = {remote.remote(function, *arguments): key for key, arguments in tasks.items()}
        while keys:
            (done,), _ = ray.wait(list(keys))
            try:
                result = ray.get(done)
            except ray.exceptions.RayTaskError:
                raise
            except ray.exceptions.RayError:
                result = LostWorker()
            yield keys.pop(done), result
