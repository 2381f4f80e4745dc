"""A team's work as a list of jobs, so that each thread can do all of them for its own boards."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from snake_env.engine import user_faults
from snake_env.engine.batch import Batch
from snake_env.support.threads import run_split

#: A kernel that lacks only its last arguments: a scratch array, and a start and a stop in boards.
Job = functools.partial[object]


def new_job(batch: Batch, make: Callable[[Any], Callable], *more: object) -> Job:
    """The kernel `make(game)` as a job, with the params, the boards and `more` bound to it."""
    game = batch.game
    arguments = (game.params, batch.kernel_args.boards, *more)
    if (kernel := game.kernels.get(make.__name__)) is None:
        with user_faults.compiling(game):
            kernel = game.kernels.of(make, game, *arguments, batch.scratches[0], 0, 0)
    return functools.partial(kernel, *arguments)


def pass_job(batch: Batch, command: int) -> Job:
    """The pass of `Batch.step_steered`, as a job."""
    results = (batch.no_observations, batch.steered_outcome)
    return functools.partial(batch.run_pass, batch.kernel_args, command, *results)


def run_jobs(batch: Batch, jobs: list[Job], is_light: bool) -> None:
    """Run the jobs in turn, each thread on its own boards. Light jobs use this thread alone."""
    if is_light or batch.threads == 1:
        _in_turn(jobs, batch.scratches[0], 0, batch.count)
    else:
        pace = batch.paces[len(jobs), jobs[-1].func]
        run_split(_in_turn, (jobs,), batch.scratches, batch.count, 0, pace)


def _in_turn(jobs: list[Job], scratch: np.ndarray, start: int, stop: int) -> None:
    for job in jobs:
        job(scratch, start, stop)
