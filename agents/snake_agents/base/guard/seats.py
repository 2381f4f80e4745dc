"""A guarded agent in a seat. Its process keeps a copy of the boards, which each call refreshes."""

import copy
import functools
from collections.abc import Iterator, Sequence

import numpy as np

from snake_agents.base.either_runner import runner_for
from snake_agents.base.failures import Failed, Failure, IllegalMove
from snake_agents.base.guard.process import Guard, Guarded
from snake_agents.base.seat_runners import SeatRunner, arrays_of, no_moves, team_for
from snake_agents.base.specs import AgentSpec, Options, as_it_began
from snake_agents.base.stopwatch import Shared, Stopwatch
from snake_env.engine.batch import Batch
from snake_env.engine.checks import BadInput
from snake_env.engine.multiplayer import MultiplayerGame

#: In a game without end, this many moves count as an episode played well.
_LONG_EPISODE = 1000


def _bytes_of(batch: Batch) -> Iterator[tuple[slice, memoryview]]:
    """Each array of the position, with its place in the shared memory."""
    start = 0
    for array in arrays_of(batch):
        yield slice(start, start := start + array.nbytes), array.reshape(-1).view(np.uint8).data


class _SeatHost:
    def __init__(
        self,
        batch: Batch,
        seats: list[int] | None,
        spec: AgentSpec,
        watch: Stopwatch,
        shared: Shared,
    ) -> None:
        self._team, self._is_checked = team_for(batch, seats, spec.options), spec.form == "act"
        self._runner = runner_for(as_it_began(spec), self._team, watch, one_board_first=True)
        memory = shared.cast("B")
        self._copies = [(own, memory[place]) for place, own in _bytes_of(self._team.batch)]

    def _show_position(self) -> None:
        for own, shared in self._copies:
            own[:] = shared

    def play(self, starts: list[bool], seeds: dict[int, int], restart: bool) -> tuple[bytes, bool]:
        self._show_position()
        if restart:
            self._runner.restart()
        if seeds:
            self._runner.seed(list(seeds), list(seeds.values()))
        actions = self._runner.play(np.array(starts))
        if not self._is_checked:
            try:
                self._team.steer(actions)
            except BadInput as error:
                raise IllegalMove(str(error)) from None
        return actions.astype(self._team.batch.world.actions.dtype).tobytes(), self._runner.learns

    def learn_from(self, rewards: np.ndarray, dones: np.ndarray) -> None:
        self._show_position()
        self._runner.learn_from(rewards, dones)


class GuardedRunner(SeatRunner):
    """After a failure it plays action 0, until every board in `failures` has been dealt anew."""

    def __init__(
        self,
        agent: Guarded,
        batch: Batch,
        seats: list[int] | None,
        options: Options,
        failures: dict[int, Failure],
    ) -> None:
        game = copy.copy(batch.game)
        if isinstance(game, MultiplayerGame):  # the other agents stay out of its process
            game.config = copy.copy(game.config)
            game.config.opponents = game.built_in_opponent
            options = options | {"opponents": game.built_in_opponent}
        host = functools.partial(_SeatHost, batch.seen_as(game), seats)
        numbers = sum(it.nbytes for it in arrays_of(batch)) // 8 + 1
        self.guard, self._failures = Guard(agent, game.name, options, host, numbers), failures
        # Its `obs` may be its own code, which must not run here.
        actions = self.guard.brought.get("actions", options.get("actions"))
        self.team = team_for(batch, seats, {"actions": actions} if actions else {})
        self._seeds: dict[int, int] = {}
        self._is_learner = seats is None
        self._must_restart, self._good_moves = False, 0

    def seed(self, boards: Sequence[int], seeds: Sequence[int]) -> None:
        self._seeds.update(zip(boards, seeds, strict=True))

    def restart(self) -> None:
        self._must_restart = True
        if not self._is_learner:  # whose globals last for a block of episodes, as in `evaluate`
            self.guard.forget()

    def close(self) -> None:
        self.guard.close()

    def _call(self, method: str, *arguments: object) -> tuple[bytes, bool] | None:
        if self._failures:
            return None
        batch = self.team.batch
        try:
            memory = self.guard.memory()
            for place, content in _bytes_of(batch):
                memory[place] = content
            return self.guard.call(method, *arguments)
        except Failed as failed:
            failure, self._good_moves, self.learns = failed.failure, 0, False
        self.guard.note_failure(failure)
        self.is_given_up = self.guard.given_up is not None
        for board, steps in enumerate(batch.world.episodes["steps"].tolist()):
            self._failures[board] = (
                failure if failure.step is None else failure._replace(step=steps)
            )
        return None

    def play(self, starts: np.ndarray) -> np.ndarray:
        if self._good_moves and (starts[0] or self._good_moves == _LONG_EPISODE):
            self.guard.note_success()
            self._good_moves = 0
        self.team.list_players()
        reply = self._call("play", starts.tolist(), self._seeds, self._must_restart)
        actions = no_moves(self.team)
        if reply is not None:
            self._seeds, self._must_restart, self.learns = {}, False, reply[1]
            self._good_moves += 1
            actions[...] = np.frombuffer(reply[0], actions.dtype).reshape(actions.shape)
        return actions

    def learn_from(self, rewards: np.ndarray, dones: np.ndarray) -> None:
        self._call("learn_from", rewards, dones)


def options_brought(agent: Guarded, env_id: str, options: Options) -> Options:
    """Its own `obs` and `actions`, or none if it does not load."""
    guard = Guard(agent, env_id, options, _no_host)
    guard.close()
    return guard.brought


def _no_host(spec: AgentSpec, watch: Stopwatch, shared: Shared) -> None:
    pass
