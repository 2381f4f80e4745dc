"""Scores a learner's episodes, a block at a time, in this process or under a guard."""

import contextlib
import functools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from snake_agents.play import failures, tape
from snake_agents.play.failures import Failed, Failure, OpponentFailed
from snake_agents.play.guard.guard import Guard
from snake_agents.play.scorer import (
    CAUSE,
    COLUMNS,
    SCORE,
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
from snake_agents.play.tape import Played, Tape, worst_of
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
    #: The worst episode with its moves, if those were asked for.
    worst: Played | None = None
    #: Under a guard, the start of what the agent has printed, in this block and those before.
    printed: str = ""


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
    has_tape: bool = False,
) -> Iterator[Scores]:
    """Play these episodes of `seed`, of at most `limit` steps, and yield each block's scores."""
    size = max(BLOCK, batch_size or 0)
    blocks = [numbers[first : first + size] for first in range(0, len(numbers), size)]
    if source.move_timeout:
        scorer = functools.partial(Scorer, source.env_id, limit, has_tape=has_tape)
        guard = Guard(source, options, {"scorer": scorer}, _shared_size(size, has_tape))
        with contextlib.closing(guard):
            for block in blocks:
                if block is not blocks[0]:
                    guard.reload_if_changed()
                yield score_guarded(guard, source.env_id, block, seed, batch_size, has_tape)
        return
    loaded = source.load_to_play(options)
    for block in blocks:
        if loaded.file and block is not blocks[0]:
            loaded = source.load_to_play(options)
        scores = score_here(loaded, source.env_id, block, seed, limit, batch_size, has_tape)
        yield scores._replace(agent_options=loaded.own_options(options))


def _shared_size(episodes: int, has_tape: bool) -> int:
    return table_size(episodes) + (tape.SIZE if has_tape else 0)


def score_here(
    loaded: LoadedAgent,
    env_id: str,
    block: range,
    seed: int,
    limit: int,
    batch_size: int | None = None,
    has_tape: bool = False,
) -> Scores:
    """What the agent raises goes on to the caller, with a note of where it happened."""
    table = memoryview(bytearray(8 * _shared_size(len(block), has_tape))).cast("d")
    seeds, rows = episode_seeds(seed, block), rows_of(table, len(block))
    scorer = Scorer(env_id, limit, loaded, Stopwatch(), table, has_tape)
    with contextlib.closing(scorer):
        try:
            scorer.play(block, seeds, 0, batch_size)
        except Exception as error:
            if loaded.is_hand_written and not isinstance(error, OpponentFailed):
                row = int(table[0])
                error.add_note(f"In episode {block[row]}, at step {rows[row, STEPS]:.0f}")
            raise
        worst = worst_of(Tape(table).take_worst()) if has_tape else None
        return Scores(rows.copy(), seeds[:, 0], scorer.take_notes(), {}, worst=worst)


def score_guarded(
    guard: Guard,
    env_id: str,
    block: range,
    seed: int,
    batch_size: int | None = None,
    has_tape: bool = False,
) -> Scores:
    """`guard` must have a `Scorer` as its handler "scorer". A failure ends just its own episode.

    So if the agent fails in a batch, the rest of the block is played one board at a time.
    """
    seeds, rows = episode_seeds(seed, block), np.zeros((len(block), len(COLUMNS)))
    takes, causes = guard.description.takes, cause_names(env_id)
    done, first_failure, worst = 0, guard.given_up, list[Played]()
    while done < len(block) and not guard.given_up:
        np.asarray(guard.shared)[: table_size(len(block))] = 0
        failure, finished = None, len(block)
        try:
            guard.call("scorer.play", block, seeds, done, batch_size)
        except Failed as failed:
            failure, finished = failed.failure, max(int(guard.shared[0]), done)
        if guard.given_up:  # it did not load again
            first_failure = first_failure or failure
            break
        rows[done : finished + 1] = rows_of(guard.shared, len(block))[done : finished + 1]
        worst += Tape(guard.shared).take_worst() if has_tape else []
        if finished > done:
            guard.note_success(finished - done)
        done = finished
        if failure and plays_in_batches(takes, batch_size) and batch_size != 1:
            rows[done], batch_size = 0, 1
        elif failure:
            steps = int(rows[done, STEPS])
            failure = failure._replace(step=steps, episode=block[done])
            rows[done, [WIN, CAUSE]] = 0, _cause_number(causes, failure)
            if has_tape:
                moves = Tape(guard.shared).moves_in_play(steps)
                worst.append(Played(rows[done, SCORE], steps, block[done], moves, failure))
            first_failure, done = first_failure or failure, done + 1
            guard.note_failure(failure)
    if guard.given_up:
        rows[done:, CAUSE] = _cause_number(causes, guard.given_up)
    notes = Notes()
    if guard.is_running:
        with contextlib.suppress(Failed):  # a thread of the agent's may end it at any time
            notes = guard.call("scorer.take_notes")
    options, unplayed = guard.description.options, len(block) - done
    evidence = (worst_of(worst), guard.printed())
    return Scores(rows, seeds[:, 0], notes, options, first_failure, unplayed, *evidence)


def _cause_number(causes: list[str], failure: Failure) -> int:
    return causes.index(failure.cause, -len(failures.CAUSES))
