"""Plays a hand-written agent on one board, an episode after another, guarded or not."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from snake_agents.base import failures
from snake_agents.base.agent import Agent, batch_of
from snake_agents.base.failures import Failed, Failure, OpponentFailed
from snake_agents.base.guard import Guard, Guarded
from snake_agents.base.guard.inside import Shared
from snake_agents.base.moves import Moves
from snake_agents.base.opponents import check_opponents, controllers_of
from snake_agents.base.random_streams import RandomStreams
from snake_agents.base.runner import AgentRunner
from snake_agents.base.seat_runners import BatchRunner
from snake_agents.base.specs import AgentSpec, Options, as_it_began
from snake_agents.base.stopwatch import Stopwatch
from snake_agents.evaluation.report import Report, join_reports
from snake_agents.evaluation.seeds import episode_seeds
from snake_env.engine.game import Game
from snake_env.engine.registry import make_game
from snake_env.engine.rng import states_from
from snake_env.engine.team import LonePlayer

#: Episodes are played in blocks of this many. A guarded file's globals last for one block.
BLOCK = 512
# A table of numbers, which a guard can read after a kill: the row in play, then the rows.
_SCORE, _STEPS, _RETURN, _WIN, _CAUSE, _SECONDS = _COLUMNS = range(6)
_TABLE = 1 + BLOCK * len(_COLUMNS)
#: One function to ask for a move, given `episode_start` and an observation; one to tell the result.
Player = tuple[Callable[[np.ndarray, object], object], Callable[[float, bool], None]]


class _Host:
    def __init__(
        self, env_id: str, limit: int, spec: AgentSpec, watch: Stopwatch, table: Shared
    ) -> None:
        self._spec, self._limit, self._watch, self._table = as_it_began(spec), limit, watch, table
        self._env: Any = gym.make(env_id, **spec.options)
        self._env.reset(seed=0)
        self._batch, self._streams = batch_of(self._env), RandomStreams()
        self._moves, self._board = Moves(self._batch.game), self._env.unwrapped.board
        if spec.form != "predict":  # it never sees the env, so the wrappers would only cost time
            self._env = self._env.unwrapped
        self._agent: object = None
        self._counts: list[dict[str, np.ndarray]] = []

    def play(self, numbers: Sequence[int], seeds: list[list[int]], first: int) -> None:
        """Fill in the table from the row `first` on."""
        states = states_from([it for it, _ in seeds[first:]])
        with self._spec.imports(), self._streams as streams:
            for row, state in enumerate(states, first):
                self._table[0] = row
                observation = self._deal(seeds[row][0], state)
                streams.start(seeds[row][1])
                self._play_episode(1 + row * len(_COLUMNS), observation, seeds[row][1])
                if self._batch.opponents:
                    check_opponents(self._batch, numbers[row])
                if isinstance(self._agent, Agent):
                    self._counts.append({k: it.copy() for k, it in self._agent.counts().items()})

    def take_notes(self) -> tuple[bool, list[dict[str, np.ndarray]]]:
        """Whether the agent learns, and what it has counted since it was last asked."""
        counts, self._counts = self._counts, []
        return hasattr(self._agent, "learn_from"), counts

    def _deal(self, seed: int, state: np.uint64) -> object:
        if self._spec.form == "predict" or self._batch.opponents:
            for controller in controllers_of(self._batch):
                controller.restart()
            return self._env.reset(seed=seed)[0]
        # The same game as `reset(seed=seed)`, which takes as long as twenty steps.
        self._batch.world.episodes["rng"][0] = state
        return self._env.reset()[0]

    def _new_player(self, seed: int) -> Player:
        spec, watch, env = self._spec, self._watch, self._env
        if spec.form == "batch":
            seat = BatchRunner(spec, LonePlayer(self._batch), watch)
            seat.seed([0], [seed])
            self._agent = seat.agent
            return (
                lambda starts, _: seat.play(starts)[0],
                lambda reward, done: seat.learn_from(np.array([reward]), np.array([done])),
            )
        runner = AgentRunner(watch.set_up(spec.make, env), env.unwrapped, watch)
        self._agent = runner.agent
        if isinstance(runner.agent, Agent):
            runner.agent.seed([seed])
        return lambda starts, observation: runner.act(observation, starts), runner.learn_from

    def _play_episode(self, at: int, observation: object, seed: int) -> None:
        table, watch, board = self._table, self._watch, self._board
        step, action, timed, began = self._env.step, self._moves.action, watch.move, watch.seconds
        if is_act := self._spec.form == "act":
            act = watch.set_up(self._spec.make, board)
        else:
            ask, tell = self._new_player(seed)
        total = 0.0
        for steps in range(1, self._limit + 1):
            move = timed(act, board) if is_act else ask(np.array([steps == 1]), observation)
            observation, reward, terminated, truncated, info = step(action(move))
            total += reward
            table[at + _SCORE], table[at + _STEPS], table[at + _RETURN] = (
                info["score"],
                steps,
                total,
            )
            table[at + _SECONDS] = watch.seconds - began
            if not is_act:
                tell(reward, terminated or truncated)
            if terminated or truncated:
                break
        table[at + _WIN] = info["is_success"]
        table[at + _CAUSE] = self._batch.game.causes.index(info.get("cause", ""))


def play_here(spec: AgentSpec, env_id: str, numbers: range, seed: int, limit: int) -> Report:
    """Whatever the agent raises goes on to the caller, with a note of where it happened."""
    table, parts = memoryview(bytearray(8 * _TABLE)).cast("d"), []
    game, host = make_game(env_id, **spec.options), _Host(env_id, limit, spec, Stopwatch(), table)
    for block in _blocks(numbers):
        seeds, rows = episode_seeds(seed, block), _rows(table)[: len(block)]
        rows[:] = 0
        try:
            host.play(block, seeds.tolist(), 0)
        except OpponentFailed:
            raise
        except Exception as error:
            row = int(table[0])
            error.add_note(f"In episode {block[row]}, at step {rows[row, _STEPS]:.0f}")
            raise
        parts.append(_report(game, rows, seeds, *host.take_notes()))
    return join_reports(parts)


def play_guarded(
    agent: Guarded, env_id: str, numbers: range, seed: int, options: Options, limit: int
) -> Report:
    game = make_game(env_id, **options)
    guard = Guard(agent, env_id, options, functools.partial(_Host, env_id, limit), _TABLE)
    try:
        return join_reports([_play_block(guard, game, it, seed) for it in _blocks(numbers)])
    finally:
        guard.close()


def _play_block(guard: Guard, game: Game, block: range, seed: int) -> Report:
    seeds, rows = episode_seeds(seed, block), np.zeros((len(block), len(_COLUMNS)))
    guard.forget()  # so that results do not depend on how the blocks are shared out
    listed, done, first_failure = seeds.tolist(), 0, guard.given_up
    while done < len(block) and not guard.given_up:
        np.asarray(guard.shared)[:] = 0
        failure, end = None, len(block)
        try:
            guard.call("play", block, listed, done)
        except Failed as failed:
            failure, end = failed.failure, max(int(guard.shared[0]), done) + 1
        if guard.given_up:  # it did not load again
            first_failure = first_failure or failure
            break
        rows[done:end] = _rows(guard.shared)[done:end]
        if finished := end - done - bool(failure):
            guard.note_success(finished)
        if failure:
            failure = failure._replace(step=int(rows[end - 1, _STEPS]), episode=block[end - 1])
            rows[end - 1, [_WIN, _CAUSE]] = 0, _code(game, failure)
            first_failure = first_failure or failure
            guard.note_failure(failure)
        done = end
    if guard.given_up:
        rows[done:, _CAUSE] = _code(game, guard.given_up)
    notes = (False, []) if first_failure else guard.call("take_notes")
    return _report(game, rows, seeds, *notes, first_failure, len(block) - done)


def _blocks(numbers: range) -> list[range]:
    return [numbers[first : first + BLOCK] for first in range(0, len(numbers), BLOCK)]


def _rows(table: Shared) -> np.ndarray:
    return np.asarray(table)[1:].reshape(BLOCK, len(_COLUMNS))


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
        scores=rows[:, _SCORE].astype(game.new_outcome(1).info.score.dtype),
        steps=rows[:, _STEPS].astype(np.int64),
        returns=rows[:, _RETURN].copy(),
        wins=rows[:, _WIN] != 0,
        causes=causes[rows[:, _CAUSE].astype(int)],
        seeds=seeds[:, 0],
        counts={name: np.concatenate([it[name] for it in counts]) for name in names},
        seconds_per_move=float(rows[:, _SECONDS].sum() / max(rows[:, _STEPS].sum(), 1)),
        learns=learns,
        failure=failure,
        unplayed=unplayed,
    )
