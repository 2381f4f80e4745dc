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
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import cloudpickle
import loky
from loky.backend import resource_tracker as loky_resource_tracker
from loky.process_executor import TerminatedWorkerError

from snake_agents.support.garbage import collect_seldom
from snake_agents.support.trust import is_trusting, trusting
from snake_env.support import checks, waits
from snake_env.support.extras import MissingExtra, needs_extra
from snake_env.support.threads import usable_cores

#: A task whose worker dies is run again, this many times at most.
RETRIES = 2
#: After Ctrl-C, a worker has this long to remove its temporary files.
_SECONDS_TO_TIDY = 0.25
#: How often a worker tells its parent what it is waiting for.
_POLL_SECONDS = 0.2
#: Loky would take the import of torch for a leak, and restart the worker with a warning.
_WORKER_ENVIRONMENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": str(2**62)}
Key = TypeVar("Key")


class LostWorker(OSError):
    def __init__(self) -> None:
        super().__init__(f"its worker died {RETRIES + 1} times")


def count_workers(workers: int | None) -> int:
    return usable_cores() if workers is None else checks.whole("workers", workers, 1, 1024)


def run_tasks(
    function: Callable,
    tasks: Mapping[Key, tuple],
    workers: int | None,
    ray: str | None,
    needs_gpu: bool = False,
) -> Iterator[tuple[Key, Any]]:
    """Call `function` with each tuple in `tasks`, and yield keys and results as they finish.

    A `BadInput` or `OSError` is yielded as the result, and any other error is raised. With
    `needs_gpu`, each task asks Ray for a GPU.
    """
    if (workers := count_workers(workers)) == 1 and ray is None:
        return ((key, _caught(function, arguments)) for key, arguments in tasks.items())
    # By value, since no other process can import what was written in a notebook.
    calls = {key: cloudpickle.dumps((function, arguments)) for key, arguments in tasks.items()}
    if ray is None:
        return _on_cores(calls, is_trusting(), workers)
    return _on_ray(calls, is_trusting(), ray, needs_gpu)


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
def _starting_process() -> Iterator[None]:
    """A process that starts in this block imports nothing from the current folder as it starts,
    where a student's random.py could lie, and leaves Ctrl-C to its parent from its first line.
    """
    with contextlib.ExitStack() as restore:
        if "PYTHONSAFEPATH" not in os.environ:
            os.environ["PYTHONSAFEPATH"] = "1"
            restore.callback(os.environ.pop, "PYTHONSAFEPATH")
        if sys.platform == "win32":  # a process inherits whether Ctrl-C is ignored
            ctypes.windll.kernel32.SetConsoleCtrlHandler(None, True)
            restore.callback(ctypes.windll.kernel32.SetConsoleCtrlHandler, None, False)
        else:
            # Their own start would unblock the signal.
            resource_tracker.ensure_running()
            loky_resource_tracker.ensure_running()
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            restore.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


class _Worker:
    """A pool of one process, since a pool that loses a process fails all its tasks.

    The process sends on a pipe what it is waiting for, and exits once that pipe closes, which
    happens however the parent ends.
    """

    def __init__(self) -> None:
        self.waits_for = "starting workers"
        self._pipe, self._its_end = multiprocessing.Pipe()
        with _starting_process():
            self._pool = loky.ProcessPoolExecutor(
                1,
                initializer=_start_worker,
                initargs=(self._its_end,),
                env=_WORKER_ENVIRONMENT,
            )

    def submit(self, call: bytes, trust: bool) -> Future:
        with _starting_process():
            return self._pool.submit(_call, call, trust)

    def read_notes(self) -> None:
        while self._pipe.poll():
            self.waits_for = self._pipe.recv()

    def interrupt(self) -> None:
        self._pipe.close()

    def close(self, kill: bool = False) -> None:
        self._pool.shutdown(kill_workers=kill)
        self._pipe.close()
        self._its_end.close()


#: Workers that `head_start` has started, and that no tasks have claimed yet.
_early_workers: list[_Worker] = []


@contextlib.contextmanager
def head_start(count: int, function: Callable, *arguments: object) -> Iterator[None]:
    """Start workers before a command's own slow imports, and have each call `function`.

    What comes of that is dropped: it is for importing and compiling. `run_tasks` takes them over.
    """
    try:
        for _ in range(count):
            _early_workers.append(_Worker())
            _early_workers[-1].submit(cloudpickle.dumps((function, arguments)), trust=False)
        yield
    finally:
        while _early_workers:
            _early_workers.pop().close(kill=True)


def _start_worker(pipe: Connection) -> None:
    os.dup2(2, 1)  # the parent's stdout is for its results
    sys.stdout = sys.stderr  # on Windows, a console's stream can write to nothing else
    del os.environ["PYTHONSAFEPATH"]
    # Loky makes itself the default, which the processes that a user's trainer starts do not know.
    multiprocessing.set_start_method("spawn", force=True)
    collect_seldom()
    threading.Thread(target=_follow_parent, args=(pipe,), daemon=True).start()


def _follow_parent(pipe: Connection) -> None:
    with contextlib.suppress(OSError):
        while not pipe.poll(_POLL_SECONDS):
            pipe.send("".join(waits.reasons()[-1:]))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # nobody wants the traceback
    _thread.interrupt_main()
    time.sleep(_SECONDS_TO_TIDY)
    os._exit(1)


def _on_cores(calls: Mapping[Key, bytes], trust: bool, workers: int) -> Iterator[tuple[Key, Any]]:
    queue, deaths = deque(calls), Counter[Key]()
    started, idle = list[_Worker](), list[_Worker]()
    running = dict[Future, tuple[Key, _Worker]]()

    def reason() -> str:
        return next((worker.waits_for for worker in started if worker.waits_for), "")

    try:
        while queue or running:
            while queue and len(running) < workers:
                if not idle:
                    started.append(_early_workers.pop() if _early_workers else _Worker())
                    idle.append(started[-1])
                key, worker = queue.popleft(), idle.pop()
                running[worker.submit(calls[key], trust)] = key, worker
            with waits.waiting_for(reason):
                done, _ = wait(running, _POLL_SECONDS, FIRST_COMPLETED)
            for worker in started:
                worker.read_notes()
            for future in done:
                key, worker = running.pop(future)
                if not isinstance(future.exception(), TerminatedWorkerError):
                    idle.append(worker)
                    yield key, future.result()
                    continue
                started.remove(worker)
                worker.close()
                deaths[key] += 1
                if deaths[key] > RETRIES:
                    yield key, LostWorker()
                else:
                    queue.appendleft(key)
    finally:
        for _, worker in running.values():
            worker.interrupt()
        wait(running, _SECONDS_TO_TIDY)
        for worker in started:
            worker.close(kill=worker not in idle)


def _on_ray(
    calls: Mapping[Key, bytes], trust: bool, address: str, needs_gpu: bool
) -> Iterator[tuple[Key, Any]]:
    with needs_extra("ray"):
        import ray

    with contextlib.ExitStack() as stack:
        if not ray.is_initialized():  # else the caller's connection is used, and stays open
            stack.enter_context(ray.init(address, log_to_driver=False, logging_level="error"))
        if needs_gpu and not ray.cluster_resources().get("GPU"):  # its tasks would wait for ever
            raise checks.BadValue(f"the Ray cluster at {address} has no GPU for the device cuda")
        remote = ray.remote(max_retries=RETRIES, num_gpus=int(needs_gpu))(_call)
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
