"""Asks an agent that is written for one board for the moves of a team's players."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from snake_agents.base.agent import SeatEnv, batch_of
from snake_agents.base.moves import Moves
from snake_agents.base.random_streams import RandomStreams
from snake_agents.base.runner import AgentRunner
from snake_agents.base.seat_runners import SeatRunner, arrays_of, no_moves
from snake_agents.base.specs import AgentSpec, Same
from snake_agents.base.stopwatch import Stopwatch
from snake_env.engine.registry import find_id
from snake_env.engine.snapshots import State
from snake_env.engine.team import FixedTeam, LonePlayer, Team
from snake_env.engine.view import View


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
        self._learners: list[tuple[int, int, AgentRunner]] = []
        self._own_env: Any = None

    def seed(self, boards: Sequence[int], seeds: Sequence[int]) -> None:
        for board, seed in zip(boards, seeds, strict=True):
            self._streams.seed(board, seed)

    def restart(self) -> None:
        self._players, self._learners = {}, []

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
        actions, ended, self._learners = no_moves(team), are_out.tolist(), []
        with self._streams as streams:
            for row, (key, view) in enumerate(zip(keys, views, strict=True)):
                if ended[row] or not view.is_on_field():
                    continue
                streams.switch_to(key[0])
                if key not in players:
                    players[key] = self._new_player(row, view)
                if isinstance(player := players[key], _Predictor):
                    move = self._ask(player, row, key[0], observations[row])
                else:
                    move = self._watch.move(player, view)
                actions[row] = self._moves.action(move)
        self.learns = bool(self._learners)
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
            self._learners.append((row, board, player.runner))
        return player(observation)

    def learn_from(self, rewards: np.ndarray, dones: np.ndarray) -> None:
        if self._own_env is not None:
            self._show_position()
        with self._streams as streams:
            for row, board, runner in self._learners:
                streams.switch_to(board)
                runner.learn_from(float(rewards[row]), bool(dones[row]))
