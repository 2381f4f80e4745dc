"""A guarded agent in a seat. Its process keeps a copy of the boards, which each call refreshes."""

import copy
import functools
from collections.abc import Iterator, Sequence

import numpy as np

from snake_agents.core.agent import batch_of
from snake_agents.play.envs import learner_env
from snake_agents.play.failures import Failed, Failure, IllegalMove
from snake_agents.play.guard.guard import Guard
from snake_agents.play.player_runner import runner_for
from snake_agents.play.runner import Runner, team_for
from snake_agents.play.stopwatch import Shared, Stopwatch
from snake_agents.sources.source import AgentSource, LoadedAgent
from snake_agents.support.options import Options
from snake_env.engine.batch import Batch
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.support.checks import BadInput
from snake_env.teams.team import LonePlayer, Team

#: In a game without end, this many moves count as an episode played well.
_LONG_EPISODE = 1000


def position_size(batch: Batch) -> int:
    """How many floats of shared memory hold the batch's position."""
    return sum(array.nbytes for array in batch.position_arrays()) // 8 + 1


def _position_bytes(batch: Batch) -> Iterator[tuple[slice, memoryview]]:
    """Each array of the position, with its place in the shared memory."""
    start = 0
    for array in batch.position_arrays():
        yield slice(start, start := start + array.nbytes), array.reshape(-1).view(np.uint8).data


class _Mirror:
    """The handler in the guarded process: a runner, on boards that are copied from the guard's."""

    def __init__(self, runner: Runner, shared: Shared) -> None:
        self._runner, memory = runner, shared.cast("B")
        self._copies = [(own, memory[place]) for place, own in _position_bytes(runner.team.batch)]

    def _copy_position(self) -> None:
        for own, shared in self._copies:
            own[:] = shared

    def play(self, starts: list[bool], seeds: dict[int, int], restart: bool) -> tuple[bytes, bool]:
        """The actions, and whether the agent learns."""
        runner = self._runner
        self._copy_position()
        if restart:
            runner.restart()
        if seeds:
            runner.seed(list(seeds), list(seeds.values()))
        actions = runner.play(np.array(starts))
        if not runner.checks_actions:
            try:
                runner.team.steer(actions)
            except BadInput as error:
                raise IllegalMove(str(error)) from None
        return actions.astype(runner.team.zero_actions().dtype).tobytes(), runner.learns

    def learn_from(self, rewards: np.ndarray, dones: np.ndarray) -> None:
        self._copy_position()
        self._runner.learn_from(rewards, dones)


def _mirror_of_seat(
    batch: Batch, seat: int, loaded: LoadedAgent, watch: Stopwatch, shared: Shared
) -> _Mirror:
    return _Mirror(runner_for(loaded, team_for(batch, [seat], loaded.options), watch), shared)


def mirror_of_learner(
    env_id: str, loaded: LoadedAgent, watch: Stopwatch, shared: Shared
) -> _Mirror:
    """The handler "seat" for an agent that has an env to itself."""
    env = learner_env(env_id, loaded.options, loaded.takes)
    return _Mirror(runner_for(loaded, LonePlayer(batch_of(env)), watch, env), shared)


class GuardedRunner(Runner):
    """After a failure it plays action 0, until every board in `failures` has been reset."""

    def __init__(
        self, guard: Guard, team: Team, failures: dict[int, Failure], reloads: bool = True
    ) -> None:
        """`guard` must have a mirror of `team` as its handler "seat".

        If it `reloads`, a restart also clears what the agent keeps in its globals.
        """
        self.guard, self.team, self._failures, self._reloads = guard, team, failures, reloads
        self._seeds: dict[int, int] = {}
        self._starts = np.zeros(team.batch.count, np.bool_)
        self._must_restart, self._good_moves = False, 0

    @classmethod
    def in_seat(
        cls,
        source: AgentSource,
        options: Options,
        batch: Batch,
        seat: int,
        failures: dict[int, Failure],
    ) -> "GuardedRunner":
        game = copy.copy(batch.game)
        if isinstance(game, MultiplayerGame):  # the other agents stay out of its process
            game.config = copy.copy(game.config)
            game.config.opponents = game.built_in_opponent
            options = options | {"opponents": game.built_in_opponent}
        mirror = functools.partial(_mirror_of_seat, batch.seen_as(game), seat)
        guard = Guard(source, options, {"seat": mirror}, position_size(batch))
        return cls(guard, team_for(batch, [seat], with_own_actions(options, guard)), failures)

    def seed(self, boards: Sequence[int], seeds: Sequence[int]) -> None:
        self._seeds.update(zip(boards, seeds, strict=True))

    def restart(self) -> None:
        self._must_restart = True
        if self._reloads:
            self.guard.reload_if_changed()

    def close(self) -> None:
        self.guard.close()

    def _call(self, method: str, *arguments: object) -> tuple[bytes, bool] | None:
        if self._failures:
            return None
        batch = self.team.batch
        try:
            memory = self.guard.memory()
            for place, content in _position_bytes(batch):
                memory[place] = content
            return self.guard.call(method, *arguments)
        except Failed as failed:
            failure, self._good_moves, self.learns = failed.failure, 0, False
        self.guard.note_failure(failure)
        self.is_given_up = self.guard.given_up is not None
        for board, steps in enumerate(batch.episodes["steps"].tolist()):
            self._failures[board] = (
                failure if failure.step is None else failure._replace(step=steps)
            )
        return None

    def play(self, starts: np.ndarray) -> np.ndarray:
        if self._good_moves and (starts[0] or self._good_moves == _LONG_EPISODE):
            self.guard.note_success()
            self._good_moves = 0
        self.team.list_players()
        self._starts |= starts  # with those that it has missed since a failure
        reply = self._call("seat.play", self._starts.tolist(), self._seeds, self._must_restart)
        actions = self.team.zero_actions()
        if reply is not None:
            self._seeds, self._must_restart, self.learns = {}, False, reply[1]
            self._starts[:] = False
            self._good_moves += 1
            actions[...] = np.frombuffer(reply[0], actions.dtype).reshape(actions.shape)
        return actions

    def learn_from(self, rewards: np.ndarray, dones: np.ndarray) -> None:
        self._call("seat.learn_from", rewards, dones)


def with_own_actions(options: Options, guard: Guard) -> Options:
    """With the agent's own `actions`. Its `obs` may be code, which must not run here."""
    own = guard.description.options
    return options | {"actions": own["actions"]} if "actions" in own else options
