"""The runner for an agent that is written for one player, and the choice between the runners."""

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from snake_agents.core.agent import Agent, Env, SeatEnv
from snake_agents.play.moves import Moves
from snake_agents.play.predictor import PlayerPredictor
from snake_agents.play.runner import BatchRunner, Runner
from snake_agents.play.stopwatch import Stopwatch
from snake_agents.sources.source import LoadedAgent, SharedInstance
from snake_agents.support.random_streams import RandomStreams
from snake_env.engine.snapshots import State
from snake_env.teams.team import FixedTeam, Team
from snake_env.views.view import View

_NO_START = np.zeros(1, np.bool_)


def runner_for(loaded: LoadedAgent, team: Team, watch: Stopwatch, env: Env | None = None) -> Runner:
    """`env` is what the agent is made for, if it has a whole env to itself."""
    kind = BatchRunner if loaded.takes == "batch" else PlayerRunner
    return kind(loaded, team, watch, env)


class PlayerEnv(SeatEnv):
    """One player of a team, in the form of an env that an agent with `predict` is made for."""

    def __init__(self, team: Team, row: int, view: View) -> None:
        super().__init__(team)
        #: The player's row in the team, which can change with each step.
        self.row, self._view = row, view

    @property
    def board(self) -> View:  # type: ignore[override]
        return self._view

    @property
    def seat(self) -> int:
        return int(self.team.roster.seats[self.row])

    def action_masks(self) -> np.ndarray:
        return self.team.action_masks()[self.row]

    def get_state(self) -> State:
        return self.batch.get_state(int(self.team.roster.boards[self.row]))


class _Player(NamedTuple):
    #: A function from the board to a move, or a `PlayerPredictor`.
    agent: Any
    env: Env | None = None


class PlayerRunner(Runner):
    """Makes an agent for each player and episode. A player that is out of the game is not asked.

    If a function from env to agent returns a built-in agent, that one plays all the rows.
    """

    checks_actions = True

    def __init__(self, loaded: LoadedAgent, team: Team, watch: Stopwatch, env: Env | None = None):
        self._loaded, self.team, self._watch, self._env = loaded, team, watch, env
        self._moves, self._streams = Moves(team.batch.game), RandomStreams(watch.has_own_process)
        self._seeds: dict[int, int] = {}
        self.restart()

    def restart(self) -> None:
        #: By board, seat and id.
        self._players: dict[tuple[int, ...], _Player] = {}
        #: The row, the board and the agent of those who are to learn from the last move.
        self._learners: list[tuple[int, int, PlayerPredictor]] = []
        self._for_all: BatchRunner | None = None
        self.agent = None

    def seed(self, boards: Sequence[int], seeds: Sequence[int]) -> None:
        self._seeds.update(zip(boards, seeds, strict=True))
        for board, seed in zip(boards, seeds, strict=True):
            self._streams.seed(board, seed)
        if self._for_all:
            self._for_all.seed(boards, seeds)

    def play(self, starts: np.ndarray) -> np.ndarray:
        if self._for_all:
            return self._for_all.play(starts)
        team, takes_board = self.team, self._loaded.takes == "board"
        observations: Any = None if takes_board else team.observe()
        views, (boards, seats, _, ids) = team.views(), team.roster
        keys = list(zip(boards.tolist(), seats.tolist(), ids.tolist(), strict=True))
        known = self._players
        self._players = {key: known[key] for key in keys if key in known and not starts[key[0]]}
        are_out = team.ended()
        if isinstance(team, FixedTeam):  # its rows stay, also those of the dead
            are_out |= team.outcome().terminated
        actions, self._learners = team.zero_actions(), []
        with self._streams as streams:
            for row, (key, view, is_out) in enumerate(zip(keys, views, are_out, strict=True)):
                if is_out or not view.is_on_field():
                    continue
                streams.switch_to(board := key[0])
                if key not in self._players:
                    self._players[key] = self._new_player(row, view)
                agent, env = self._players[key]
                if takes_board:
                    actions[row] = self._moves.action(self._watch.move(agent, view))
                    continue
                if agent.built_in:
                    return self._hand_over(agent.built_in).play(starts)
                if isinstance(env, PlayerEnv):
                    env.row = row
                if agent.learns:
                    self._learners.append((row, board, agent))
                actions[row] = self._moves.action(agent(observations[row]))
        self.learns = bool(self._learners)
        return actions

    def quick_play(self, actions: np.ndarray) -> Callable[[], int] | None:
        takes_board = self._loaded.takes == "board"
        if not isinstance(self.team, FixedTeam):
            return functools.partial(self._play_into, actions) if takes_board else None
        if self._for_all or not self._players:
            return None
        ((agent, _),), (view,) = self._players.values(), self.team.views()
        bits, checked, observe = self._streams.bits, self._moves.action, self.team.observe
        # A memoryview takes a Python number several times faster than an array does.
        places: Any = actions.data if actions.ndim == 1 else actions
        timed = self._watch.move

        def play() -> int:
            if get_bit_generator() is not bits:  # as `with streams` does in a process of its own
                set_bit_generator(bits)
            places[0] = checked(timed(agent, view) if takes_board else agent(observe()[0]))
            return 1

        return play if takes_board or not agent.learns else None

    def _play_into(self, actions: np.ndarray) -> int:
        moves = self.play(_NO_START)
        actions[: len(moves)] = moves
        return len(moves)

    def _new_player(self, row: int, view: View) -> _Player:
        make: Callable = self._loaded.make
        if self._loaded.takes == "board":
            return _Player(self._watch.set_up(make, view))
        env: Any = self._env or PlayerEnv(self.team, row, view)
        agent = self._watch.set_up(make, env)
        if type(make) is SharedInstance and len(self.team) > 1:  # its memory is of one player
            agent = self._watch.set_up(copy.deepcopy, agent)
        masks, deterministic = env.unwrapped.action_masks, self._loaded.deterministic
        return _Player(PlayerPredictor(agent, masks, self._watch, deterministic), env)

    def _hand_over(self, agent: Agent) -> BatchRunner:
        """A `PlayerEnv` has its whole team, so a built-in agent that is made for it plays all."""
        loaded = LoadedAgent(SharedInstance(agent), "batch", self._loaded.options)
        loaded = loaded._replace(deterministic=self._loaded.deterministic)
        self._for_all = runner = BatchRunner(loaded, self.team, self._watch)
        if self._seeds:
            runner.seed(list(self._seeds), list(self._seeds.values()))
        self.agent, self.learns = runner.agent, runner.learns
        return runner

    def learn_from(self, rewards: np.ndarray, dones: np.ndarray) -> None:
        if self._for_all:
            self._for_all.learn_from(rewards, dones)
            return
        with self._streams as streams:
            for row, board, agent in self._learners:
                streams.switch_to(board)
                agent.learn_from(float(rewards[row]), bool(dones[row]))
