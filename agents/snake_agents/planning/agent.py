"""The agent `mcts`."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from time import perf_counter
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from snake_agents.core.agent import Env
from snake_agents.core.deadline import time_left
from snake_agents.core.planner import BoardReader
from snake_agents.core.thoughts import Bars
from snake_agents.planning.advisors import DenseAdvisor, PythonAdvisor
from snake_agents.planning.guide import guide_for
from snake_agents.planning.memory import PlayerMemory
from snake_agents.planning.search import (
    COUNTERS,
    MAX_DEPTH,
    Players,
    Settings,
    Workspace,
    search_kernel,
)
from snake_agents.planning.simulator import Simulator, actions_of, as_simulated, rules_of
from snake_agents.planning.tree import Tree
from snake_agents.sources.source import AgentLike
from snake_env.compiler.intrinsics import pick
from snake_env.compiler.jit import compiling, kernel
from snake_env.engine import memory, user_faults
from snake_env.engine.game import Game
from snake_env.engine.scene import Scene
from snake_env.support import checks
from snake_env.support.checks import BadValue
from snake_env.support.threads import run_split
from snake_env.teams.rows import blank_roster
from snake_env.teams.team import ChangingTeam

#: The usual budget. A larger one is spent in rounds of at most this, which bounds the tree.
ROUND = 1000
#: For a search with no critic.
DISCOUNT = 0.96
_MOST_TREE_BYTES = 2**28
# Ctrl-C has to wait for a kernel, so each call takes only about this many steps on a thread.
_STEPS_A_CALL = 50_000
# Waking a thread takes about as long as this many simulated steps.
_STEPS_FOR_A_THREAD = 500
#: The log of how many times the best move outweighs the worst one that has any weight.
_SHARPNESS = 4.0
#: What `_prepare` makes, and a copy of the agent leaves out.
_PREPARED = {"_workspaces", "_in_python", "_searches", "_real_game"}


class _Search(NamedTuple):
    """The game as it is simulated, and the kernel that searches in it."""

    game: Game
    kernel: Callable


class Mcts(BoardReader):
    """A Monte Carlo tree search on copies of the board. It plays only when it is named.

    Args:
        env: The env or batch that it plays.
        simulations: The simulated steps for one move of one player; 1,000 unless `ms` is given.
        ms: The most milliseconds for one move of all its players.
        policy: What leads its rollouts: "ppo", a run, an SB3 model or plain weights.
        seed: The seed of the futures that it draws.
    """

    def __init__(
        self,
        env: Env,
        simulations: int | None = None,
        ms: float | None = None,
        policy: AgentLike | None = None,
        seed: int = 0,
    ) -> None:
        self._simulations = ROUND if simulations is None and ms is None else simulations
        self._seconds = math.inf if ms is None else checks.number("ms", ms, 0.01, 1e7) / 1000
        self._policy, self._seed = policy, checks.seed(seed)
        super().__init__(env)

    def _attach(self, env: Env) -> None:
        super()._attach(env)
        batch = self.batch
        self._guide = guide = None if self._policy is None else guide_for(self._policy, batch)
        self._game = game = as_simulated(batch.game, guide.options if guide else {})
        if guide and not guide.as_actions and not _can_play(game, batch.game):
            raise BadValue(
                f"this policy has actions={game.config.actions!r}; make the env with that option"
            )
        self._moves = len(actions_of(game))
        if self._simulations is not None:
            self._simulations = checks.whole("simulations", self._simulations, self._moves)
        # A runner asks a reader for a move a board, but a colony needs one for each snake.
        self.reads_the_board = not isinstance(self.team, ChangingTeam)
        slots = self.team.slots if isinstance(self.team, ChangingTeam) else 1
        self._memory = PlayerMemory(batch, slots, self._moves)
        self.seed(range(self._seed, self._seed + batch.count))
        #: What the workspaces were made for.
        self._boards: tuple | None = None
        self._real_game: Game | None = None
        #: What it found and counted for each player.
        self.last_search: Players | None = None
        self._steps_a_second = 0.0

    def __getstate__(self) -> dict[str, object]:
        state = super().__getstate__() | {"_boards": None}  # workspaces hold views and addresses
        return {name: state[name] for name in state.keys() - _PREPARED}

    def seed(self, seeds: Sequence[int], boards: Sequence[int] | None = None) -> None:
        self._memory.seed(seeds, list(range(len(seeds)) if boards is None else boards))

    def _prepare(self) -> None:
        """Make a workspace for each thread, unless the env's boards and game are as before."""
        batch, guide = self.batch, self._guide
        if self._boards is batch.boards and self._real_game is batch.game:
            return
        game = self._simulated(batch.game)
        record_bytes = batch.packer.record_type.itemsize
        fitting = max(min(ROUND, _MOST_TREE_BYTES // record_bytes), 2 * self._moves)
        self._round = min(self._simulations or fitting, fitting)
        memory.check_bytes(self._round, record_bytes)
        is_dense = guide is not None and DenseAdvisor.suits(guide, game)
        threads = batch.most_threads if is_dense or not guide else 1
        self._workspaces: list[Workspace] = []
        self._in_python: PythonAdvisor | None = None
        for _ in range(threads):
            work = Workspace(
                Simulator.like(batch, game),
                Tree.of(self._round + 1, self._moves, record_bytes),
                None,
                np.zeros(1, COUNTERS),
                np.zeros(self._moves, np.bool_),
                np.zeros(self._moves),
            )
            scratch = game.new_scratch(batch.boards)
            if guide and is_dense:
                work = work._replace(advisor=DenseAdvisor.of(guide, game, scratch))
            elif guide:
                self._in_python = PythonAdvisor(guide, game, work, scratch)
                work = work._replace(advisor=self._in_python.arrays)
            self._workspaces.append(work)
        self._game, self._searches = game, dict[Game, _Search]()
        self._boards, self._real_game = batch.boards, batch.game

    def _simulated(self, real: Game) -> Game:
        """The env's game as it is simulated: with a policy, as that one sees and plays it."""
        game = as_simulated(real, self._guide.options if self._guide else {})
        if game.observation_space != self._game.observation_space:
            raise BadValue(
                f"the policy cannot see the game under its new options: it takes observations of "
                f"shape {self._game.observation_space.shape}, not {game.observation_space.shape}"
            )
        return game

    def compile(self) -> Callable:
        self._prepare()
        return self._search_for(self.batch.game).kernel

    def _search_for(self, real: Game) -> _Search:
        """For the env's game, or for an earlier one that some boards still play."""
        if real not in self._searches:
            game = self._game if real is self._real_game else self._simulated(real)
            advisor = PythonAdvisor if self._in_python else DenseAdvisor
            function = search_kernel(
                rules_of(game), advisor.advise_in(game) if self._guide else None
            )
            players, _ = PlayerMemory(self.batch, 1, self._moves).recall(blank_roster(0))
            example = (*self._arguments(game, players, self._round), self._workspaces[0], 0, 0)
            with user_faults.compiling(game), compiling("the agent Mcts"):
                self._searches[real] = _Search(game, kernel(function, *example))
        return self._searches[real]

    def _arguments(self, game: Game, players: Players, simulations: int) -> tuple:
        critic = self._guide and self._guide.critic
        # A greater budget buys longer lines and more of them, alike.
        depth = min(max(simulations // 3, 1), round(math.sqrt(10 * simulations)), MAX_DEPTH)
        settings = Settings(simulations, depth, critic.discount if critic else DISCOUNT)
        return game.params, settings, self.batch.packer.parts, players

    def search(self) -> tuple[np.ndarray, np.ndarray]:
        """Search the env's boards as they are now. Returns weights and values, a row for each.

        A row's weights add up to 1. There is one for each action, or where those are continuous,
        for each of the game's `action_names`, and the largest is that of the move it would play.
        The value is the discounted return that it expects after that move, the move's included.
        """
        weights, values = self._search()
        if not (self._guide and self._guide.as_actions and self.batch.is_discrete):
            return weights, values
        by_action, rows = np.zeros((len(weights), self.batch.choices)), np.arange(len(weights))
        for move in range(self._moves):
            by_action[rows, self._guide.as_actions(np.full(len(rows), move))] = weights[:, move]
        return by_action, values

    def act(self, observations: ArrayLike, count: int) -> np.ndarray:
        if self.reads_the_board and observations is not self.batch.latest:
            self._check_is_latest(observations, count)
        moves = self._search()[0].argmax(axis=1)
        if self._guide and self._guide.as_actions:
            return self._guide.as_actions(moves)
        return self.batch.game.as_actions(moves)

    def _search(self) -> tuple[np.ndarray, np.ndarray]:
        with self.batch.lock:
            self.batch.require_started()
            self._prepare()
            spans = self.batch.spans_by_game()
            searches = [self._search_for(game) for game, _, _ in spans]  # before the clock starts
            deadline = perf_counter() + min(self._seconds, time_left() / 2)
            roster = self._learners if self.team is None else self.team.list_players()
            players, are_new = self._memory.recall(roster)
            if self._guide and self._game.config.obs != self.batch.game.config.obs:
                for board in roster.boards[are_new].tolist():
                    self._game.check_restored(pick(self.batch.boards, board))
            if python := self._in_python:
                python.before, python.after = self._memory.policy_memories(), {}
            row_spans = roster.boards.searchsorted([span[1:] for span in spans]).tolist()
            for simulations in self._rounds(deadline, len(roster.boards) or 1):
                for search, (first, stop) in zip(searches, row_spans, strict=True):
                    self._run_round(search, players, simulations, first, stop)
            if python:
                self._memory.keep_policy_memories(python.before, python.after)
            weights, returns = _weigh(players.tallies, players.planned)
            moves = weights.argmax(axis=1)
            self._memory.keep(players, moves)
            self.last_search = players
        return weights, returns[np.arange(len(moves)), moves]

    def _rounds(self, deadline: float, rows: int) -> Iterator[int]:
        """The simulations of each round, until the budget or the time is spent."""
        rounds: Iterator[int] = itertools.repeat(self._round)
        if self._simulations:
            count = math.ceil(self._simulations / self._round)
            rounds = itertools.repeat(self._simulations // count, count)
        largest = 0
        for steps in rounds:
            began = perf_counter()
            if deadline < math.inf:
                # The last round's speed is only a guide, so a part of the time is held back.
                affordable = int(0.8 * (deadline - began) * self._steps_a_second / rows)
                # A much shorter round would see too little, and only blur what the others saw.
                if largest and min(steps, affordable) < max(largest / 2, self._moves):
                    return
                steps = max(min(steps, affordable), self._moves)
            yield steps
            self._steps_a_second = steps * rows / (perf_counter() - began)
            largest = max(largest, steps)

    def _run_round(
        self, search: _Search, players: Players, simulations: int, first: int, stop: int
    ) -> None:
        """Search once for each of the players in the rows from `first` to `stop`."""
        arguments, rows = self._arguments(search.game, players, simulations), stop - first
        threads = max(min(rows, rows * simulations // _STEPS_FOR_A_THREAD), 1)
        workspaces = self._workspaces[:threads]
        at_once = len(workspaces) * max(_STEPS_A_CALL // simulations, 1)
        for start in range(first, stop, at_once):
            try:
                run_split(search.kernel, arguments, workspaces, min(start + at_once, stop), start)
            except Exception as error:
                raise user_faults.explained(search.game, error, [], None) from None
            if self._in_python:
                self._in_python.raise_any_error()

    def draw_thoughts(self, scene: Scene) -> list[Bars] | None:
        if self.last_search is None or not len(self.last_search.tallies):
            return None
        tallies, names = self.last_search.tallies[0], self._game.action_names
        tried = [(name, tally) for name, tally in zip(names, tallies, strict=True) if tally[0]]
        return [
            Bars(title, {name: float(tally[key] / tally["futures"]) for name, tally in tried})
            for title, key in (("Expected return", "returns"), ("Futures lost", "losses"))
        ]


def _can_play(simulated: Game, real: Game) -> bool:
    """Whether a move of the simulated game means the same in the real one."""
    is_same = simulated.config.actions == real.config.actions
    return is_same or simulated.action_names == real.action_names


def _weigh(tallies: np.ndarray, planned: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By player and move: a weight, and the mean return.

    A move that was not tried has no weight, nor has one that always lost, if any other did not.
    """
    futures = np.maximum(tallies["futures"], 1)
    dangers = np.where(tallies["futures"] > 0, tallies["losses"] == futures, 2)
    are_safest = dangers == dangers.min(axis=1, keepdims=True)
    merits = (tallies["returns"] - tallies["tolls"]) / futures
    best = np.where(are_safest, merits, -np.inf).max(axis=1, keepdims=True)
    gaps = np.where(are_safest, best - merits, 0)
    logits = -_SHARPNESS * gaps / np.maximum(gaps.max(axis=1, keepdims=True), 1e-300)
    logits += 1e-9 * (np.arange(tallies.shape[1]) == planned[:, None])  # among equals, the plan
    odds = np.exp(logits) * are_safest
    return odds / odds.sum(axis=1, keepdims=True), tallies["returns"] / futures
