"""Plays a hand-written agent on one board, an episode after another, guarded or not."""

import contextlib
import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from snake_agents.base import failures
from snake_agents.base.agent import Agent, batch_of
from snake_agents.base.failures import Failed, Failure, OpponentFailed
from snake_agents.base.guard import Guard, Guarded
from snake_agents.base.moves import Moves
from snake_agents.base.opponents import check_opponents, controllers_of
from snake_agents.base.random_streams import RandomStreams
from snake_agents.base.runner import AgentRunner
from snake_agents.base.seat_runners import BatchRunner
from snake_agents.base.specs import AgentSpec, Options, Same, as_it_began
from snake_agents.base.stopwatch import Shared, Stopwatch
from snake_agents.evaluation.report import Report, join_reports
from snake_agents.evaluation.seeds import episode_seeds
from snake_env.engine import loop
from snake_env.engine.batch import Batch
from snake_env.engine.game import Game
from snake_env.engine.registry import make_game
from snake_env.engine.rng import states_from
from snake_env.engine.team import LonePlayer

#: Episodes are played in blocks of this many. A guarded file's globals last for one block.
BLOCK = 512
# A table of numbers, which a guard can read after a kill: the row in play, then the rows.
_SCORE, _STEPS, _RETURN, _WIN, _CAUSE, _SECONDS = _COLUMNS = range(6)
_TABLE = 1 + BLOCK * len(_COLUMNS)
#: One function to ask for a move, given an observation and `episode_start`; one to tell the result.
Player = tuple[Callable[[object, np.ndarray], object], Callable[[float, bool], None]]


class _Host(ABC):
    """Holds the agent and its board, in the process that runs them."""

    def __init__(
        self, batch: Batch, limit: int, spec: AgentSpec, watch: Stopwatch, table: Shared
    ) -> None:
        self._batch, self._limit, self._spec = batch, limit, as_it_began(spec)
        self._watch, self._table, self._moves = watch, table, Moves(batch.game)
        self._streams, self._opponents = RandomStreams(), controllers_of(batch)
        self._agent: object = None
        self._counts: list[dict[str, np.ndarray]] = []

    def play(self, numbers: Sequence[int], seeds: np.ndarray, first: int) -> None:
        """Fill in the table from the row `first` on."""
        game_seeds, agent_seeds = seeds[first:].T.tolist()
        episodes = zip(game_seeds, states_from(game_seeds).tolist(), agent_seeds, strict=True)
        with self._spec.imports(), self._streams as streams:
            for row, (seed, state, agent_seed) in enumerate(episodes, first):
                self._table[0] = row
                for opponent in self._opponents:
                    opponent.restart()
                streams.start(agent_seed)
                self._play_episode(1 + row * len(_COLUMNS), seed, state, agent_seed)
                if self._opponents:
                    check_opponents(self._batch, numbers[row])

    @abstractmethod
    def _play_episode(self, at: int, seed: int, state: int, agent_seed: int) -> None:
        """Keep the row at `at` up to date. `state` is the generator's for `seed`."""

    def take_notes(self) -> tuple[bool, list[dict[str, np.ndarray]]]:
        """Whether the agent learns, and what it has counted since it was last asked."""
        counts, self._counts = self._counts, []
        return hasattr(self._agent, "learn_from"), counts


class _ActHost(_Host):
    """`act` needs no env, observation or info, which would be most of a step's time."""

    def __init__(self, env_id: str, limit: int, spec: AgentSpec, watch: Stopwatch, table: Shared):
        batch = Batch(make_game(env_id, **spec.options), 1)
        super().__init__(batch, limit, spec, watch, table)
        batch.reset([0])
        self._board, self._outcome = batch.view(0), batch.new_outcome()
        self._rest = (batch.no_observations, self._outcome, batch.scratches[0], 0, 1)
        self._generators = batch.world.episodes["rng"]
        self._actions: Any = batch.world.actions.data if batch.is_discrete else batch.world.actions
        rewards, _, _, causes, info = self._outcome
        # A memoryview gives Python's numbers several times faster than an array does.
        self._results = [it.data for it in (info.score, info.is_success, rewards, causes)]

    def _play_episode(self, at: int, seed: int, state: int, agent_seed: int) -> None:
        batch, table, watch, board = self._batch, self._table, self._watch, self._board
        (scores, wins, rewards, causes), actions = self._results, self._actions
        run_pass, arguments = batch.run_pass, (batch.world, loop.STEP, *self._rest)
        if batch.opponents:
            batch.reset([seed])
        else:  # the same game, in a twentieth of the time
            self._generators[0] = state
            run_pass(batch.world, loop.RESET_CHOSEN, *self._rest)
        make, total, began = self._spec.make, 0.0, watch.seconds
        act: Any = make.agent if type(make) is Same else watch.set_up(make, board)
        action, timed = self._moves.action, watch.move
        for steps in range(1, self._limit + 1):
            actions[0] = action(timed(act, board))
            if batch.opponents:
                batch.steer_opponents()
            try:
                run_pass(*arguments)
            except Exception as error:
                raise batch.explained(error, self._outcome) from None
            total += rewards[0]
            table[at + _SCORE], table[at + _STEPS], table[at + _RETURN] = scores[0], steps, total
            table[at + _SECONDS] = watch.seconds - began
            if causes[0]:
                break
        table[at + _WIN], table[at + _CAUSE] = wins[0], causes[0]


class _PredictHost(_Host):
    def __init__(self, env_id: str, limit: int, spec: AgentSpec, watch: Stopwatch, table: Shared):
        self._env = gym.make(env_id, **spec.options)
        super().__init__(batch_of(self._env), limit, spec, watch, table)

    def _new_player(self, seed: int) -> Player:
        spec, watch, env = self._spec, self._watch, self._env
        if spec.form == "batch":
            seat = BatchRunner(spec, LonePlayer(self._batch), watch)
            seat.seed([0], [seed])
            self._agent = seat.agent
            return (
                lambda observation, starts: seat.play(starts)[0],
                lambda reward, done: seat.learn_from(np.array([reward]), np.array([done])),
            )
        players: Any = env.unwrapped
        runner = AgentRunner(watch.set_up(spec.make, env), players, watch)
        self._agent = runner.agent
        if isinstance(runner.agent, Agent):
            runner.agent.seed([seed])
        return runner.act, runner.learn_from

    def _play_episode(self, at: int, seed: int, state: int, agent_seed: int) -> None:
        table, watch, (observation, _) = self._table, self._watch, self._env.reset(seed=seed)
        (ask, tell), total, began = self._new_player(agent_seed), 0.0, watch.seconds
        for steps in range(1, self._limit + 1):
            action = self._moves.action(ask(observation, np.array([steps == 1])))
            observation, reward, terminated, truncated, info = self._env.step(action)
            total += float(reward)
            table[at + _SCORE], table[at + _STEPS] = info["score"], steps
            table[at + _RETURN], table[at + _SECONDS] = total, watch.seconds - began
            tell(float(reward), terminated or truncated)
            if terminated or truncated:
                break
        table[at + _WIN] = info["is_success"]
        table[at + _CAUSE] = self._batch.world.episodes["cause"][0]
        if isinstance(self._agent, Agent):
            self._counts.append({name: it.copy() for name, it in self._agent.counts().items()})


def _host_for(env_id: str, limit: int, spec: AgentSpec, watch: Stopwatch, table: Shared) -> _Host:
    return (_ActHost if spec.form == "act" else _PredictHost)(env_id, limit, spec, watch, table)


def play_here(spec: AgentSpec, env_id: str, numbers: range, seed: int, limit: int) -> Report:
    """Whatever the agent raises goes on to the caller, with a note of where it happened."""
    table, parts = memoryview(bytearray(8 * _TABLE)).cast("d"), []
    game = make_game(env_id, **spec.options)
    host = _host_for(env_id, limit, spec, Stopwatch(), table)
    for block in _blocks(numbers):
        seeds, rows = episode_seeds(seed, block), _rows(table)[: len(block)]
        rows[:] = 0
        try:
            host.play(block, seeds, 0)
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
    guard = Guard(agent, env_id, options, functools.partial(_host_for, env_id, limit), _TABLE)
    try:
        return join_reports([_play_block(guard, game, it, seed) for it in _blocks(numbers)])
    finally:
        guard.close()


def _play_block(guard: Guard, game: Game, block: range, seed: int) -> Report:
    seeds, rows = episode_seeds(seed, block), np.zeros((len(block), len(_COLUMNS)))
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
            failure = failure._replace(step=int(rows[end - 1, _STEPS]), episode=block[end - 1])
            rows[end - 1, [_WIN, _CAUSE]] = 0, _code(game, failure)
            first_failure = first_failure or failure
            guard.note_failure(failure)
        done = end
    if guard.given_up:
        rows[done:, _CAUSE] = _code(game, guard.given_up)
    learns, counts = False, []
    if guard.is_running:
        with contextlib.suppress(Failed):  # a thread of the agent's may end it at any time
            learns, counts = guard.call("take_notes")
    return _report(game, rows, seeds, learns, counts, first_failure, len(block) - done)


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
