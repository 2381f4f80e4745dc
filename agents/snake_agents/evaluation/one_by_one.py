"""Plays a hand-written agent on one board, an episode after another, guarded or not."""

import contextlib
import functools

import numpy as np

from snake_agents.base import failures
from snake_agents.base.failures import Failed, Failure, OpponentFailed
from snake_agents.base.guard import Guard, Guarded
from snake_agents.base.specs import AgentSpec, Options
from snake_agents.base.stopwatch import Shared, Stopwatch
from snake_agents.evaluation.hosts import (
    BLOCK,
    CAUSE,
    COLUMNS,
    RETURN,
    SCORE,
    SECONDS,
    STEPS,
    TABLE,
    WIN,
    host_for,
)
from snake_agents.evaluation.report import Report, join_reports
from snake_agents.evaluation.seeds import episode_seeds
from snake_env.engine.game import Game
from snake_env.engine.registry import make_game


def play_here(spec: AgentSpec, env_id: str, numbers: range, seed: int, limit: int) -> Report:
    """Whatever the agent raises goes on to the caller, with a note of where it happened."""
    table, parts = memoryview(bytearray(8 * TABLE)).cast("d"), []
    game = make_game(env_id, **spec.options)
    host = host_for(env_id, limit, spec, Stopwatch(), table)
    for block in _blocks(numbers):
        seeds, rows = episode_seeds(seed, block), _rows(table)[: len(block)]
        rows[:] = 0
        try:
            host.play(block, seeds, 0)
        except OpponentFailed:
            raise
        except Exception as error:
            row = int(table[0])
            error.add_note(f"In episode {block[row]}, at step {rows[row, STEPS]:.0f}")
            raise
        parts.append(_report(game, rows, seeds, *host.take_notes()))
    return join_reports(parts)


def play_guarded(
    agent: Guarded, env_id: str, numbers: range, seed: int, options: Options, limit: int
) -> Report:
    game = make_game(env_id, **options)
    guard = Guard(agent, env_id, options, functools.partial(host_for, env_id, limit), TABLE)
    try:
        return join_reports([_play_block(guard, game, it, seed) for it in _blocks(numbers)])
    finally:
        guard.close()


def _play_block(guard: Guard, game: Game, block: range, seed: int) -> Report:
    seeds, rows = episode_seeds(seed, block), np.zeros((len(block), len(COLUMNS)))
    guard.forget()  # so that results do not depend on how the blocks are shared out
    done, first_failure = 0, guard.given_up
    while done < len(block) and not guard.given_up:
        np.asarray(guard.shared)[:] = 0
        failure, end = None, len(block)
        try:
            guard.call("play", block, seeds, done)
        except Failed as failed:
            failure, end = failed.failure, max(int(guard.shared[0]), done) + 1
        if guard.given_up:  # it did not load again
            first_failure = first_failure or failure
            break
        rows[done:end] = _rows(guard.shared)[done:end]
        if finished := end - done - bool(failure):
            guard.note_success(finished)
        if failure:
            failure = failure._replace(step=int(rows[end - 1, STEPS]), episode=block[end - 1])
            rows[end - 1, [WIN, CAUSE]] = 0, _code(game, failure)
            first_failure = first_failure or failure
            guard.note_failure(failure)
        done = end
    if guard.given_up:
        rows[done:, CAUSE] = _code(game, guard.given_up)
    learns, counts = False, []
    if guard.is_running:
        with contextlib.suppress(Failed):  # a thread of the agent's may end it at any time
            learns, counts = guard.call("take_notes")
    return _report(game, rows, seeds, learns, counts, first_failure, len(block) - done)


def _blocks(numbers: range) -> list[range]:
    return [numbers[first : first + BLOCK] for first in range(0, len(numbers), BLOCK)]


def _rows(table: Shared) -> np.ndarray:
    return np.asarray(table)[1:].reshape(BLOCK, len(COLUMNS))


def _code(game: Game, failure: Failure) -> int:
    return len(game.causes) + failures.CAUSES.index(failure.cause)


def _report(
    game: Game,
    rows: np.ndarray,
    seeds: np.ndarray,
    learns: bool,
    counts: list[dict[str, np.ndarray]],
    failure: Failure | None = None,
    unplayed: int = 0,
) -> Report:
    causes = np.array(["time", *game.causes[1:], *failures.CAUSES])
    names = counts[0] if len(counts) == len(rows) else ()
    return Report(
        scores=rows[:, SCORE].astype(game.new_outcome(1).info.score.dtype),
        steps=rows[:, STEPS].astype(np.int64),
        returns=rows[:, RETURN].copy(),
        wins=rows[:, WIN] != 0,
        causes=causes[rows[:, CAUSE].astype(int)],
        seeds=seeds[:, 0],
        counts={name: np.concatenate([it[name] for it in counts]) for name in names},
        seconds_per_move=float(rows[:, SECONDS].sum() / max(rows[:, STEPS].sum(), 1)),
        learns=learns,
        failure=failure,
        unplayed=unplayed,
    )
