"""Asks an agent of any form for the moves of a team's players."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from snake_agents.base.agent import Agent, SeatEnv, batch_of
from snake_agents.base.failures import IllegalMove
from snake_agents.base.moves import Moves
from snake_agents.base.random_streams import RandomStreams
from snake_agents.base.runner import AgentRunner
from snake_agents.base.specs import AgentSpec, Options, Same
from snake_agents.base.stopwatch import Stopwatch
from snake_env.engine.batch import Batch
from snake_env.engine.game import AGENT_OPTIONS
from snake_env.engine.registry import find_id
from snake_env.engine.snapshots import State
from snake_env.engine.team import FixedTeam, LonePlayer, Team, team_of
from snake_env.engine.view import View


class SeatRunner(ABC):
    team: Team
    #: The one object that plays all the rows, if there is one in this process.
    agent: Any = None
    learns = False
    #: Whether a guard has stopped calling it.
    is_given_up = False

    @abstractmethod
    def play(self, starts: np.ndarray) -> np.ndarray:
        """An action for each of the team's players. `starts` tells which boards are new."""

    @abstractmethod
    def learn_from(self, rewards: np.ndarray, dones: np.ndarray) -> None: ...

    @abstractmethod
    def seed(self, boards: Sequence[int], seeds: Sequence[int]) -> None: ...

    def restart(self) -> None:  # noqa: B027
        """Make a hand-written agent anew."""

    def close(self) -> None:  # noqa: B027
        """End its process, if it has one."""


def runner_for(spec: AgentSpec, team: Team, watch: Stopwatch, one_board_first: bool) -> SeatRunner:
    if spec.form == "batch":
        return BatchRunner(spec, team, watch)
    if spec.form == "act":
        return OneBoardRunner(spec, team, watch)
    return EitherRunner(spec, team, watch, one_board_first)


def team_for(batch: Batch, seats: Sequence[int] | None, options: Options) -> Team:
    """The players in these seats, or with None the learner, as an agent with `options` has them.

    An agent that does not bring its own `obs` and `actions` gets the env's. The learner's moves go
    into `batch` itself, so that must have been made with its options.
    """
    if seats is None:
        return LonePlayer(batch)
    present = vars(batch.game.config)
    chosen = {key: options.get(key, present[key]) for key in AGENT_OPTIONS}
    if any(chosen[key] != present[key] for key in chosen):
        batch = batch.seen_as(batch.game.as_seen_with(chosen))
    return team_of(batch, seats)


def no_moves(team: Team) -> np.ndarray:
    """Action 0 for each row."""
    store = team.batch.world.actions
    return np.zeros((len(team), *store.shape[1:]), store.dtype)


def arrays_of(batch: Batch) -> tuple[np.ndarray, ...]:
    """All that another batch must copy in order to show the same positions."""
    return batch.world.episodes, batch.world.epochs, *batch.world.boards


class BatchRunner(SeatRunner):
    """One call for all the rows."""

    def __init__(self, spec: AgentSpec, team: Team, watch: Stopwatch) -> None:
        self._make, self.team, self._watch = spec.make, team, watch
        self._streams = RandomStreams(watch.has_own_process)
        self._hire()

    def _hire(self) -> None:
        self.agent = self._watch.set_up(self._make, SeatEnv(self.team))
        self._runner = AgentRunner(self.agent, self.team, self._watch)
        self.learns = self._runner.learns

    def restart(self) -> None:
        if not isinstance(self.agent, Agent):
            self._hire()

    def seed(self, boards: Sequence[int], seeds: Sequence[int]) -> None:
        if isinstance(self.agent, Agent):
            self.agent.seed(seeds, boards)
        else:
            self._streams.seed(0, seeds[0])

    def play(self, starts: np.ndarray) -> np.ndarray:
        agent, team = self.agent, self.team
        if isinstance(agent, Agent) and agent.reads_the_board:
            latest: Any = team.batch.latest
            return agent.act(latest, team.batch.count)
        observations = team.observe()
        if not len(team):
            return no_moves(team)
        if isinstance(agent, Agent):
            return self._runner.act(observations, starts[team.roster.boards])
        with self._streams as streams:
            streams.switch_to(0)
            actions = np.asarray(self._runner.act(observations, starts[team.roster.boards]))
        if actions.shape != (shape := no_moves(team).shape):
            raise IllegalMove(f"actions must have shape {shape}, not {actions.shape}")
        return actions

    def learn_from(self, rewards: np.ndarray, dones: np.ndarray) -> None:
        if isinstance(self.agent, Agent):
            self._runner.learn_from(rewards, dones)
            return
        with self._streams as streams:
            streams.switch_to(0)
            self._runner.learn_from(rewards, dones)


class PlayerEnv(SeatEnv):
    """One player of a team, in the form of the env that a one-board agent is made for."""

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


class _Predictor:
    """One player's agent with `predict`, and the env that it was made for."""

    def __init__(self, env: Any, agent: object, watch: Stopwatch) -> None:
        self.env, self.runner, self._is_new = env, AgentRunner(agent, env.unwrapped, watch), True

    def __call__(self, observation: object) -> object:
        starts, self._is_new = np.array([self._is_new]), False
        return self.runner.act(observation, starts)


class OneBoardRunner(SeatRunner):
    """An agent for each player and episode. A player that is out of the game is not asked."""

    def __init__(self, spec: AgentSpec, team: Team, watch: Stopwatch) -> None:
        self._spec, self.team, self._watch = spec, team, watch
        self._moves, self._streams = Moves(team.batch.game), RandomStreams(watch.has_own_process)
        #: By board, epoch, seat and id.
        self._players: dict[tuple[int, ...], Callable] = {}
        #: The row, the board and the agent of those who are to learn from the last move.
        self._pupils: list[tuple[int, int, AgentRunner]] = []
        self._own_env: Any = None

    def seed(self, boards: Sequence[int], seeds: Sequence[int]) -> None:
        for board, seed in zip(boards, seeds, strict=True):
            self._streams.seed(board, seed)

    def restart(self) -> None:
        self._players, self._pupils = {}, []

    def play(self, starts: np.ndarray) -> np.ndarray:
        team, known = self.team, self._players
        observations: Any = None if self._spec.form == "act" else team.observe()
        views = team.views()
        boards, seats, _, ids = team.roster
        columns = (boards, team.batch.world.epochs[boards], seats, ids)
        keys = list(zip(*(it.tolist() for it in columns), strict=True))
        self._players = players = {key: known[key] for key in keys if key in known}
        are_out = team.ended()
        if isinstance(team, FixedTeam):  # its rows stay, also those of the dead
            are_out |= team.outcome().terminated
        actions, ended, self._pupils = no_moves(team), are_out.tolist(), []
        with self._streams as streams:
            for row, (key, view) in enumerate(zip(keys, views, strict=True)):
                if ended[row]:
                    continue
                streams.switch_to(key[0])
                if key not in players:
                    players[key] = self._new_player(row, view)
                if isinstance(player := players[key], _Predictor):
                    move = self._ask(player, row, key[0], observations[row])
                else:
                    move = self._watch.move(player, view)
                actions[row] = self._moves.action(move)
        self.learns = bool(self._pupils)
        return actions

    def _new_player(self, row: int, view: View) -> Callable:
        spec, watch = self._spec, self._watch
        if spec.form == "act":
            return watch.set_up(spec.make, view)
        env = self._env_for(row, view)
        agent = watch.set_up(spec.make, env)
        if type(spec.make) is Same and len(self.team) > 1:  # its memory is of one player
            agent = watch.set_up(copy.deepcopy, agent)
        return _Predictor(env, agent, watch)

    def _env_for(self, row: int, view: View) -> Any:
        """A player alone gets a whole env, as in `evaluate`, in case it plans with copies of it."""
        if not isinstance(self.team, LonePlayer) or len(self.team) > 1:
            return PlayerEnv(self.team, row, view)
        if self._own_env is None:
            game = self.team.batch.game
            self._own_env = gym.make(find_id(game.name), **vars(game.config))
            self._own_env.reset(seed=0)
        self._show_position()
        return self._own_env

    def _show_position(self) -> None:
        copies = arrays_of(batch_of(self._own_env))
        for target, source in zip(copies, arrays_of(self.team.batch), strict=True):
            target[...] = source

    def _ask(self, player: _Predictor, row: int, board: int, observation: object) -> object:
        if player.env is self._own_env:
            self._show_position()
        else:
            player.env.row = row
        if player.runner.learns:
            self._pupils.append((row, board, player.runner))
        return player(observation)

    def learn_from(self, rewards: np.ndarray, dones: np.ndarray) -> None:
        if self._own_env is not None:
            self._show_position()
        with self._streams as streams:
            for row, board, runner in self._pupils:
                streams.switch_to(board)
                runner.learn_from(float(rewards[row]), bool(dones[row]))


class EitherRunner(SeatRunner):
    """For a `predict` that does not say what it takes: its first good answer settles that."""

    def __init__(self, spec: AgentSpec, team: Team, watch: Stopwatch, one_board_first: bool):
        self._spec, self.team, self._watch = spec, team, watch
        self._alone = OneBoardRunner(spec, team, watch)
        self._together: BatchRunner | None = None
        self._seeds: dict[int, int] = {}
        self._chosen: SeatRunner | None = None
        self._one_board_first = one_board_first
        if not one_board_first or not isinstance(spec.make, type | Same):
            try:  # a function may well give a built-in agent
                self.agent = self._for_batches().agent
            except Exception:
                self._one_board_first = True
        if isinstance(self.agent, Agent):
            self._choose(self._for_batches())

    def _for_batches(self) -> BatchRunner:
        if self._together is None:
            self._together = BatchRunner(self._spec, self.team, self._watch)
            if self._seeds:
                self._together.seed(list(self._seeds), list(self._seeds.values()))
        return self._together

    def _choose(self, runner: SeatRunner) -> None:
        self._chosen, self.agent, self.learns = runner, runner.agent, runner.learns

    def _runners(self) -> list[SeatRunner]:
        return [self._chosen] if self._chosen else [*filter(None, (self._alone, self._together))]

    def seed(self, boards: Sequence[int], seeds: Sequence[int]) -> None:
        self._seeds.update(zip(boards, seeds, strict=True))
        for runner in self._runners():
            runner.seed(boards, seeds)

    def restart(self) -> None:
        for runner in self._runners():
            runner.restart()

    def play(self, starts: np.ndarray) -> np.ndarray:
        if self._chosen:
            actions = self._chosen.play(starts)
            self._choose(self._chosen)
            return actions
        errors = {}
        for is_alone in (self._one_board_first, not self._one_board_first):
            try:
                runner = self._alone if is_alone else self._for_batches()
                actions = runner.play(starts)
            except Exception as error:
                errors[is_alone] = error
            else:
                if len(actions):
                    self._choose(runner)
                return actions
        errors[True].add_note(f"Called with a batch of observations, it gave {errors[False]!r}")
        raise errors[True]

    def learn_from(self, rewards: np.ndarray, dones: np.ndarray) -> None:
        for runner in self._runners():
            runner.learn_from(rewards, dones)
