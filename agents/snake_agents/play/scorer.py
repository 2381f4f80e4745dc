"""Plays a learner's episodes in the process that runs it, and notes them in a score table."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from snake_agents.core.agent import Agent, Env, batch_of
from snake_agents.play.controller import controllers_of
from snake_agents.play.envs import boards_at_once, learner_env, needs_own_games
from snake_agents.play.moves import Moves
from snake_agents.play.predictor import PlayerPredictor
from snake_agents.play.rollout import Rollout, check_opponents
from snake_agents.play.stopwatch import Shared, Stopwatch
from snake_agents.play.tape import Tape
from snake_agents.sources.parse import agents_in, parse_agent
from snake_agents.sources.source import FreshCopy, Input, LoadedAgent, SharedInstance
from snake_agents.support.random_streams import RandomStreams
from snake_env.engine.quick_board import QuickBoard
from snake_env.engine.registry import make_game
from snake_env.engine.rng import states_from

#: A score table is flat numbers, which a guard can read after a kill: the first row that is in
#: play, and then a row of these columns for each episode.
SCORE, STEPS, RETURN, WIN, CAUSE, SECONDS = COLUMNS = range(6)


def table_size(episodes: int) -> int:
    return 1 + episodes * len(COLUMNS)


def rows_of(table: Shared, episodes: int) -> np.ndarray:
    return np.asarray(table)[1 : table_size(episodes)].reshape(episodes, len(COLUMNS))


def plays_in_batches(takes: Input, batch_size: int | None) -> bool:
    """An agent that takes observations gets batches only if their size is given."""
    return takes == "batch" or (takes == "observation" and batch_size is not None)


class Notes(NamedTuple):
    """What a report says of an agent, beside its table."""

    learns: bool = False
    #: What the agent counted, for each episode or batch of them.
    counts: tuple[dict[str, np.ndarray], ...] = ()
    sampled: bool | None = None


class Scorer:
    """An agent that takes batches plays in a `Rollout`. Any other takes a faster path."""

    def __init__(
        self,
        env_id: str,
        limit: int,
        loaded: LoadedAgent,
        watch: Stopwatch,
        table: Shared,
        has_tape: bool = False,
    ) -> None:
        """`limit` is the most steps of an episode. If it `has_tape`, that follows the table."""
        self._env_id, self._limit, self._watch, self._table = env_id, limit, watch, table
        self._loaded = loaded.for_judging()
        self._tape = None
        if has_tape:
            self._tape = Tape(table, make_game(env_id, **loaded.options).action_space.shape)
        self._envs: dict[tuple[str, int], Env] = {}
        self._notes, self._counts = Notes(), list[dict[str, np.ndarray]]()

    def play(self, numbers: range, seeds: np.ndarray, first: int, batch_size: int | None) -> None:
        """Fill in the table from the row `first` on. `numbers` and `seeds` are those of all rows.

        With a `batch_size`, an agent that takes observations gets batches of that many boards.
        """
        if not plays_in_batches(self._loaded.takes, batch_size):
            self._play_one_by_one(numbers, seeds, first)
            return
        size = self._boards_at_once(batch_size)
        for start in range(first, len(numbers), size):
            self._table[0], part = start, slice(start, start + size)
            rows = rows_of(self._table, len(numbers))[part]
            self._play_batch(numbers[start], seeds[part], rows)

    def take_notes(self) -> Notes:
        """The counts are those since it was last asked."""
        counts, self._counts = tuple(self._counts), []
        return self._notes._replace(counts=counts)

    def close(self) -> None:
        for env in self._envs.values():
            batch_of(env).close()

    def _env(self, takes: Input, boards: int) -> Env:
        if (takes, boards) not in self._envs:
            options = self._loaded.options
            self._envs[takes, boards] = learner_env(self._env_id, options, takes, boards)
        return self._envs[takes, boards]

    def _boards_at_once(self, batch_size: int | None) -> int:
        game = make_game(self._env_id, **self._loaded.options)
        agents = agents_in([*game.outside_opponents().values()])
        opponents = [parse_agent(agent, self._env_id) for agent in agents]
        is_copied = type(self._loaded.make) is FreshCopy  # it learns, and each episode is its own
        if is_copied or any(map(needs_own_games, opponents)):
            return 1
        return batch_size or boards_at_once(game)

    def _play_batch(self, first_number: int, seeds: np.ndarray, rows: np.ndarray) -> None:
        loaded, watch = self._loaded._replace(takes="batch"), self._watch
        rollout = Rollout.of_learner(loaded, self._env("batch", len(rows)), watch, self._limit)
        batch, began = rollout.batch, watch.seconds

        def note_results() -> None:
            episodes, info = batch.episodes, batch.steered_outcome.info
            rows[:, SCORE], rows[:, WIN] = info.score, info.is_success
            rows[:, STEPS], rows[:, RETURN] = episodes["steps"], episodes["total_reward"]
            rows[:, CAUSE], rows[0, SECONDS] = episodes["cause"], watch.seconds - began

        rollout.reset(seeds)
        tape, moves = self._tape, list[np.ndarray]()
        # A failure counts only on a batch of one, so only its moves must outlast a kill.
        record = tape.recording(lambda action: None) if tape and len(rows) == 1 else None
        for _ in rollout.steps():
            if tape:
                actions = np.asarray(rollout.sides[0].places[0].actions)
                moves.append(actions.astype(np.int16 if batch.is_discrete else np.float64))
                if record:
                    record(actions[0].tolist())
            if loaded.is_hand_written:  # it may fail on the next step
                note_results()
        note_results()
        check_opponents(batch, first_number)
        if tape:
            row = int(np.lexsort((rows[:, STEPS], rows[:, SCORE]))[0])
            own = np.array([actions[row] for actions in moves])
            tape.keep_if_worst(rows[row, SCORE], int(rows[row, STEPS]), first_number + row, own)
        runner = rollout.sides[0].places[0].runner
        self._take_note(runner.agent, runner.learns, runner.samples)

    def _take_note(self, agent: Agent | None, learns: bool, sampled: bool | None) -> None:
        self._notes = Notes(learns, sampled=sampled)
        if agent:
            self._counts.append({name: counts.copy() for name, counts in agent.counts().items()})

    def _play_one_by_one(self, numbers: range, seeds: np.ndarray, first: int) -> None:
        """The games of a `Rollout`, without its arrays, which would be most of a step's time."""
        env = self._env(self._loaded.takes, 1)
        board = QuickBoard(batch_of(env), observes=self._loaded.takes != "board")
        moves, opponents = Moves(board.batch.game), controllers_of(board.batch)
        game_seeds, agent_seeds = seeds[first:].T.tolist()
        states = states_from(seeds[first:, 0])
        episodes = zip(game_seeds, states.tolist(), agent_seeds, strict=True)
        with self._loaded.imports(), RandomStreams() as streams:
            for row, (game_seed, state, agent_seed) in enumerate(episodes, first):
                self._table[0] = row
                for opponent in opponents:
                    opponent.restart()
                board.reset(game_seed, state)
                streams.start(agent_seed)
                self._play_episode(board, env, moves, agent_seed, at := table_size(row))
                if self._tape:
                    score, steps = self._table[at + SCORE], int(self._table[at + STEPS])
                    self._tape.keep_if_worst(score, steps, numbers[row])
                if opponents:
                    check_opponents(board.batch, numbers[row])
        for opponent in opponents:
            opponent.finish()

    def _play_episode(self, board: QuickBoard, env: Any, moves: Moves, seed: int, at: int) -> None:
        """Keeps the row that begins at `at` up to date."""
        table, watch, make = self._table, self._watch, self._loaded.make
        began, total, noted_score, predictor = watch.seconds, 0.0, None, None
        # A move is `ask(agent, seen)`. A `partial` for it would add a tenth to a step.
        ask: Callable[[Any, Any], object]
        agent: Any
        if self._loaded.takes == "board":
            agent = make.agent if type(make) is SharedInstance else watch.set_up(make, board.view)
            ask, seen = watch.move, board.view
        else:
            made, masks = watch.set_up(make, env), env.unwrapped.action_masks
            predictor = PlayerPredictor(made, masks, watch, self._loaded.deterministic)
            ask, agent, seen = _ask, predictor, board
            if predictor.built_in:
                predictor.built_in.seed([seed])
        step = self._tape.recording(board.step) if self._tape else board.step
        checked = moves.action
        for steps in range(1, self._limit + 1):
            reward, score, cause = step(checked(ask(agent, seen)))
            table[at + STEPS] = steps
            if reward or score != noted_score:
                total, noted_score = total + reward, score
                table[at + SCORE], table[at + RETURN] = score, total
            if predictor:
                predictor.learn_from(reward, cause != 0)
            if cause:
                break
        table[at + WIN], table[at + CAUSE] = board.is_success, cause
        table[at + SECONDS] = watch.seconds - began
        if predictor:
            self._take_note(predictor.built_in, predictor.learns, predictor.samples)


def _ask(predictor: PlayerPredictor, board: QuickBoard) -> object:
    return predictor(board.observation())
