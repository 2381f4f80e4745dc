"""Scores a learner's episodes, a block at a time, in this process or under a guard."""

import contextlib
import functools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from snake_agents.play import failures
from snake_agents.play.failures import Failed, Failure, OpponentFailed
from snake_agents.play.guard.guard import Guard
from snake_agents.play.scorer import (
    CAUSE,
    COLUMNS,
    STEPS,
    WIN,
    Notes,
    Scorer,
    plays_in_batches,
    rows_of,
    table_size,
)
from snake_agents.play.seeds import episode_seeds
from snake_agents.play.stopwatch import Stopwatch
from snake_agents.sources.source import AgentSource, LoadedAgent
from snake_agents.support.options import Options
from snake_env.engine.registry import game_type

#: Episodes are played in blocks of this many. A file's globals last for one block, so that its
#: results do not depend on how the blocks are shared among workers.
BLOCK = 512


class Scores(NamedTuple):
    """What came of a block of episodes."""

    #: A row of the scorer's columns for each episode. `cause_names` has the names of the causes.
    rows: np.ndarray
    game_seeds: np.ndarray
    notes: Notes
    #: The agent's own `obs` and `actions`, as text.
    agent_options: Mapping[str, str]
    failure: Failure | None = None
    #: The last episodes, which a guard did not play.
    unplayed: int = 0


def cause_names(env_id: str) -> list[str]:
    """By the numbers in a table: an episode that was cut off, the game's causes, and failures."""
    return ["time", *game_type(env_id).causes[1:], *failures.CAUSES]


def score_episodes(
    source: AgentSource,
    options: Options,
    numbers: range,
    seed: int,
    limit: int,
    batch_size: int | None = None,
) -> Iterator[Scores]:
    """Play these episodes of `seed`, of at most `limit` steps, and yield each block's scores."""
    size = max(BLOCK, batch_size or 0)
    blocks = [numbers[first : first + size] for first in range(0, len(numbers), size)]
    if source.move_timeout:
        scorer = functools.partial(Scorer, source.env_id, limit)
        guard = Guard(source, options, {"scorer": scorer}, table_size(size))
        with contextlib.closing(guard):
            for block in blocks:
                if block is not blocks[0]:
                    guard.reload_if_changed()
                yield score_guarded(guard, source.env_id, block, seed, batch_size)
        return
    loaded = source.load(options)
    for block in blocks:
        if loaded.file and block is not blocks[0]:
            loaded = source.load(options)
        rows, seeds, notes = score_here(loaded, source.env_id, block, seed, limit, batch_size)
        yield Scores(rows, seeds, notes, loaded.own_options(options))


def score_here(
    loaded: LoadedAgent,
    env_id: str,
    block: range,
    seed: int,
    limit: int,
    batch_size: int | None = None,
) -> tuple[np.ndarray, np.ndarray, Notes]:
    """What the agent raises goes on to the caller, with a note of where it happened."""
    table = memoryview(bytearray(8 * table_size(len(block)))).cast("d")
    seeds, rows = episode_seeds(seed, block), rows_of(table, len(block))
    with contextlib.closing(Scorer(env_id, limit, loaded, Stopwatch(), table)) as scorer:
        try:
            scorer.play(block, seeds, 0, batch_size)
        except Exception as error:
            if loaded.is_hand_written and not isinstance(error, OpponentFailed):
                row = int(table[0])
                error.add_note(f"In episode {block[row]}, at step {rows[row, STEPS]:.0f}")
            raise
        return rows, seeds[:, 0], scorer.take_notes()


def score_guarded(
    guard: Guard, env_id: str, block: range, seed: int, batch_size: int | None = None
) -> Scores:
    """`guard` must have a `Scorer` as its handler "scorer". A failure ends just its own episode.

    So if the agent fails in a batch, the rest of the block is played one board at a time.
    """
    seeds, rows = episode_seeds(seed, block), np.zeros((len(block), len(COLUMNS)))
    takes, causes = guard.description.takes, cause_names(env_id)
    done, first_failure = 0, guard.given_up
    while done < len(block) and not guard.given_up:
        np.asarray(guard.shared)[:] = 0
        failure, finished = None, len(block)
        try:
            guard.call("scorer.play", block, seeds, done, batch_size)
        except Failed as failed:
            failure, finished = failed.failure, max(int(guard.shared[0]), done)
        if guard.given_up:  # it did not load again
            first_failure = first_failure or failure
            break
        rows[done : finished + 1] = rows_of(guard.shared, len(block))[done : finished + 1]
        if finished > done:
            guard.note_success(finished - done)
        done = finished
        if failure and plays_in_batches(takes, batch_size) and batch_size != 1:
            rows[done], batch_size = 0, 1
        elif failure:
            failure = failure._replace(step=int(rows[done, STEPS]), episode=block[done])
            rows[done, [WIN, CAUSE]] = 0, _cause_number(causes, failure)
            first_failure, done = first_failure or failure, done + 1
            guard.note_failure(failure)
    if guard.given_up:
        rows[done:, CAUSE] = _cause_number(causes, guard.given_up)
    notes = Notes()
    if guard.is_running:
        with contextlib.suppress(Failed):  # a thread of the agent's may end it at any time
            notes = guard.call("scorer.take_notes")
    options, unplayed = guard.description.options, len(block) - done
    return Scores(rows, seeds[:, 0], notes, options, first_failure, unplayed)


def _cause_number(causes: list[str], failure: Failure) -> int:
    return causes.index(failure.cause, -len(failures.CAUSES))
