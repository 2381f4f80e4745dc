"""Runs tasks on this machine's cores, or on a Ray cluster."""

import _thread
import contextlib
import ctypes
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextvars import ContextVar
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import cloudpickle

from snake_agents.base.garbage import collect_seldom
from snake_agents.base.trust import is_trusting, trusting
from snake_env.engine import checks, waits
from snake_env.engine.extras import MissingExtra, needs_extra
from snake_env.engine.threads import usable_cores

#: A task whose worker dies is run again, this many times at most.
RETRIES = 2
#: After Ctrl-C, a worker has this long to remove its temporary files.
_SECONDS_TO_TIDY = 0.25
#: How often a worker notes for its parent what it is waiting for, and the room for that.
_SECONDS_A_NOTE, _NOTE_BYTES = 0.2, 200
_start_method = ContextVar("start_method", default="spawn")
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
    except MissingExtra:  # every other task would fail too
        raise
    except (checks.BadInput, OSError) as error:
        return error


def _call(call: bytes, trust: bool) -> object:
    with trusting(trust):
        return _caught(*pickle.loads(call))


@contextlib.contextmanager
def starting_early(workers: int | None) -> Iterator[None]:
    """Imports what workers need now, beside the caller's own imports, and once for all of them.

    In this block they are forked from the process that did so. That is safe on Linux alone.
    """
    can_fork = sys.platform == "linux" and count_workers(workers) > 1 and _start_fork_server()
    token = _start_method.set("forkserver" if can_fork else "spawn")
    try:
        yield
    finally:
        _start_method.reset(token)


def _start_fork_server() -> bool:
    from multiprocessing import forkserver

    multiprocessing.set_forkserver_preload([f"{__package__}.ranking"])
    os.environ["PYTHONSAFEPATH"] = "1"  # or it would take a student's random.py for the library
    try:
        with _deaf_to_ctrl_c():
            forkserver.ensure_running()
    except OSError:  # the temporary folder's path is too long for a socket
        return False
    finally:
        del os.environ["PYTHONSAFEPATH"]
    return True


@contextlib.contextmanager
def in_background(function: Callable, *arguments: object) -> Iterator[None]:
    """Calls `function` on a spare core, if there is one, until the block ends."""
    if usable_cores() == 1:
        yield
        return
    lifeline, held_end = multiprocessing.Pipe(duplex=False)
    worker = _Worker(_start_method.get(), lifeline)
    try:
        worker.submit(function, *arguments)
        yield
    finally:
        held_end.close()
        worker.pool.shutdown()
        lifeline.close()


@contextlib.contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """A process that is started in this block leaves Ctrl-C to its parent, from its first line."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # its own start would lift the block
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)


class _Worker:
    """A pool of one process, since a pool that loses a process fails all its tasks.

    The parent holds the other end of `lifeline`, which closes however the parent ends.
    """

    def __init__(self, start_method: str, lifeline: Connection) -> None:
        context = multiprocessing.get_context(start_method)
        self._note = context.RawArray("c", _NOTE_BYTES)
        self._note.value = b"starting workers"
        self.pool = ProcessPoolExecutor(1, context, _start_worker, (lifeline, self._note))

    def submit(self, function: Callable, *arguments: object) -> Future:
        with _deaf_to_ctrl_c():
            return self.pool.submit(function, *arguments)

    def reason(self) -> str:
        """What it is waiting for, if anything."""
        return self._note.value.decode(errors="ignore")


def _start_worker(lifeline: Connection, note: "ctypes.Array[ctypes.c_char]") -> None:
    def follow_parent() -> None:
        with contextlib.suppress(OSError):
            while not lifeline.poll(_SECONDS_A_NOTE):
                note.value = "".join(waits.reasons()[-1:]).encode()[: _NOTE_BYTES - 1]
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # nobody wants the traceback
        _thread.interrupt_main()
        time.sleep(_SECONDS_TO_TIDY)
        os._exit(1)

    note.value = b""
    os.dup2(2, 1)  # the parent's stdout is for its results
    collect_seldom()
    threading.Thread(target=follow_parent, daemon=True).start()


def _on_cores(calls: Mapping[Key, bytes], trust: bool, workers: int) -> Iterator[tuple[Key, Any]]:
    start_method, idle = _start_method.get(), list[_Worker]()
    lifeline, held_end = multiprocessing.Pipe(duplex=False)

    def run(call: bytes) -> object:
        for _ in range(RETRIES + 1):
            if held_end.closed:
                break
            try:
                worker = idle.pop()
            except IndexError:
                worker = _Worker(start_method, lifeline)
            with waits.waiting_for(worker.reason):
                future = worker.submit(_call, call, trust)
                is_lost = isinstance(future.exception(), BrokenProcessPool)
            if not is_lost:
                idle.append(worker)
                return future.result()
            worker.pool.shutdown()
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
        for worker in idle:
            worker.pool.shutdown()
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
