"""A guarded agent in a seat. Its process keeps a copy of the boards, which each call refreshes."""

import copy
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

from snake_agents.core.agent import batch_of
from snake_agents.play.envs import learner_env
from snake_agents.play.failures import Failed, Failure, IllegalMove
from snake_agents.play.guard.channel import HEADER, SIGNAL
from snake_agents.play.guard.guard import Guard
from snake_agents.play.player_runner import runner_for
from snake_agents.play.runner import Runner, team_for
from snake_agents.play.stopwatch import Shared, Stopwatch
from snake_agents.sources.source import AgentSource, LoadedAgent
from snake_agents.support.options import Options
from snake_env.engine.batch import Batch
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.support.checks import BadInput
from snake_env.teams.team import LonePlayer, SeatedTeam, Team

#: In a game without end, this many moves count as an episode played well.
_LONG_EPISODE = 1000
#: The actions, as bytes are quicker to send than an array; whether the agent learns; and whether
#: `play_on` may follow.
_Reply = tuple[bytes, bool, bool]
_OF_THE_PROCESS = ("_prepared", "can_steer_on", "_memory", "_copies")


def _floats_for(array: np.ndarray) -> int:
    return math.ceil(array.nbytes / 8)


def position_size(batch: Batch) -> int:
    """How many floats of shared memory hold the batch's position."""
    return sum(map(_floats_for, batch.position_arrays()))


def _position_in(memory: memoryview, batch: Batch) -> list[np.ndarray]:
    """Arrays like those of the batch's position, one after another in these bytes."""
    arrays, start = [], 0
    for array in batch.position_arrays():
        arrays.append(np.ndarray(array.shape, array.dtype, memory, start))
        start += 8 * _floats_for(array)
    return arrays


def _room_for_moves(team: Team) -> Callable[[int], tuple[memoryview, np.ndarray]]:
    """By the number of moves: a `SIGNAL` with room for them behind it, and that room as an array.

    All are views of the same bytes.
    """
    zeros = team.batch.zero_actions(team.slots)
    message = memoryview(bytearray(SIGNAL + zeros.tobytes()))
    actions = np.ndarray(zeros.shape, zeros.dtype, message, HEADER)
    return functools.cache(
        lambda count: (message[: HEADER + actions[:count].nbytes], actions[:count])
    )


def _bytes_of(array: np.ndarray) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


class _Mirror:
    """The handler in the guarded process: a runner, on boards that are copied from the guard's."""

    def __init__(self, batch: Batch, new_runner: Callable[[], Runner], shared: Shared) -> None:
        self._shared = shared[: position_size(batch)].cast("B")
        self._own = np.zeros(
            len(self._shared), np.uint8
        ).data  # in one piece, which is quickest to fill
        position = _position_in(self._own, batch)
        for array, present in zip(position, batch.position_arrays(), strict=True):
            array[...] = present
        batch.keep_position_in(position)
        self._runner = new_runner()
        self._room_for = _room_for_moves(self._runner.team)
        _, self._actions = self._room_for(self._runner.team.slots)
        self._quick_play: Any = None

    def play(self, starts: list[bool], seeds: dict[int, int], restart: bool) -> _Reply:
        runner = self._runner
        self._own[:] = self._shared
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
        if len(starts) == 1 and isinstance(runner.team, SeatedTeam):
            self._quick_play = runner.quick_play(self._actions)
        content = actions.astype(self._actions.dtype).tobytes()
        return content, runner.learns, self._quick_play is not None

    def play_on(self) -> memoryview:
        """The next moves of the episode, as the message that gives them."""
        self._own[:] = self._shared
        return self._room_for(self._quick_play())[0]

    def learn_from(self, rewards: np.ndarray, dones: np.ndarray) -> None:
        self._own[:] = self._shared
        self._runner.learn_from(rewards, dones)


def _mirror_of_seat(
    batch: Batch, seat: int, loaded: LoadedAgent, watch: Stopwatch, shared: Shared
) -> _Mirror:
    def new_runner() -> Runner:
        return runner_for(loaded, team_for(batch, [seat], loaded.options), watch)

    return _Mirror(batch, new_runner, shared)


def mirror_of_learner(
    env_id: str, loaded: LoadedAgent, watch: Stopwatch, shared: Shared
) -> _Mirror:
    """The handler "seat" for an agent that has an env to itself."""
    env = learner_env(env_id, loaded.options, loaded.takes)
    batch = batch_of(env)
    return _Mirror(batch, lambda: runner_for(loaded, LonePlayer(batch), watch, env), shared)


class GuardedRunner(Runner):
    """After a failure it plays action 0, until every board in `failures` has been reset."""

    #: Whether `steer_on` may make the next move, if that is of the same episode.
    can_steer_on = False
    #: The shared memory of the process that was last called.
    _memory: "Shared | None" = None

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

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in _OF_THE_PROCESS}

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
        self.can_steer_on = False

    def restart(self) -> None:
        self._must_restart, self.can_steer_on = True, False
        if self._reloads:
            self.guard.reload_if_changed()

    def close(self) -> None:
        self.can_steer_on = False
        self.guard.close()

    def _call(self, method: str, *arguments: object) -> _Reply | None:
        self.can_steer_on = False
        if self._failures:
            return None
        try:
            if (memory := self.guard.memory()) is not self._memory:
                copies = _position_in(memory.cast("B"), self.team.batch)
                pairs = zip(self.team.batch.position_arrays(), copies, strict=True)
                self._copies = [(_bytes_of(own), _bytes_of(shared)) for own, shared in pairs]
                self._memory = memory
            for own, shared in self._copies:
                shared[:] = own
            return self.guard.call(method, *arguments)
        except Failed as failed:
            self._note(failed.failure)
            return None

    def _note(self, failure: Failure) -> None:
        self._good_moves, self.learns = 0, False
        self.guard.note_failure(failure)
        self.is_given_up = self.guard.given_up is not None
        for board, steps in enumerate(self.team.batch.episodes["steps"].tolist()):
            self._failures[board] = (
                failure if failure.step is None else failure._replace(step=steps)
            )

    def play(self, starts: np.ndarray) -> np.ndarray:
        if self._good_moves and (starts[0] or self._good_moves == _LONG_EPISODE):
            self.guard.note_success()
            self._good_moves = 0
        self.team.list_players()
        self._starts |= starts  # with those that it has missed since a failure
        reply = self._call("seat.play", self._starts.tolist(), self._seeds, self._must_restart)
        actions = self.team.zero_actions()
        if reply is not None:
            content, self.learns, can_play_on = reply
            self._seeds, self._must_restart = {}, False
            self._starts[:] = False
            self._good_moves += 1
            actions[...] = np.frombuffer(content, actions.dtype).reshape(actions.shape)
            self.can_steer_on = can_play_on and self._good_moves < _LONG_EPISODE
        return actions

    @functools.cached_property
    def _prepared(self) -> tuple[Callable, Callable[[], int], Callable]:
        room_for = _room_for_moves(team := cast(SeatedTeam, self.team))
        return room_for, *team.prepare_moves(room_for(team.slots)[1])

    def steer_on(self) -> np.ndarray:
        """`play` and `Team.steer`, in as few calls as can be: a process wakes with cold caches."""
        room_for, count_moves, steer = self._prepared
        self.can_steer_on = False  # so it stays after a failure, or Ctrl-C
        count = count_moves()
        message, actions = room_for(count or len(self.team))
        try:
            if count and not self._failures:
                for own, shared in self._copies:
                    shared[:] = own
                self.guard.play_on(message)
            else:
                actions.fill(0)
        except Failed as failed:
            self._note(failed.failure)
            actions.fill(0)
        steer()
        if not self._failures:
            self._good_moves += 1
            self.can_steer_on = self._good_moves < _LONG_EPISODE
        return actions

    def learn_from(self, rewards: np.ndarray, dones: np.ndarray) -> None:
        self._call("seat.learn_from", rewards, dones)


def with_own_actions(options: Options, guard: Guard) -> Options:
    """With the agent's own `actions`. Its `obs` may be code, which must not run here."""
    own = guard.description.options
    return options | {"actions": own["actions"]} if "actions" in own else options
