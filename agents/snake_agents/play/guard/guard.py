"""Calls an agent's handlers in a guarded process, replaces a lost one, and counts the failures."""

import contextlib
import pickle
import weakref
from collections.abc import Mapping
from typing import Any

import cloudpickle

from snake_agents.core import thoughts
from snake_agents.play.failures import TIMEOUT, Failed, Failure, OpponentFailed
from snake_agents.play.guard.channel import SIGNAL
from snake_agents.play.guard.inside import Description, Job, MakeHandler
from snake_agents.play.guard.printing import KEPT
from snake_agents.play.guard.process import GuardedProcess
from snake_agents.play.guard.working_folder import with_whole_paths
from snake_agents.play.stopwatch import IS_WARMING_UP, SHARED, Shared
from snake_agents.sources.source import AgentSource
from snake_agents.support.options import Options
from snake_env.engine.registry import find_game

#: An agent is given up when it has hung or crashed in this many more episodes than it has
#: finished; in twice as many, if it has finished any.
STRIKES = 3
_MOST_CREDIT = 10
#: A file that hangs as it loads is waited for once, not once for each seat and side.
_hung_loading = weakref.WeakKeyDictionary[AgentSource, Failure]()


class Guard:
    def __init__(
        self,
        source: AgentSource,
        options: Options,
        handlers: Mapping[str, MakeHandler],
        numbers: int = 0,
    ) -> None:
        """Load `source` with these options in a new process, and make its `handlers` there.

        `numbers` is how many floats the handlers share with this process.
        """
        self._source, self._numbers, self._printed = source, numbers, ""
        if source.working_folder:
            options = with_whole_paths(options, source.env_id)
        self._job = cloudpickle.dumps(Job(source, find_game(source.env_id), options, handlers))
        self._process: GuardedProcess | None = None
        self._strikes, self._is_proven, self._may_warm_up = 0, False, True
        #: Why it is no longer called.
        self.given_up = _hung_loading.get(source)
        self.description = Description()
        #: The numbers that are shared. They outlast a kill, until the next call.
        self.shared: Shared = memoryview(bytearray(8 * numbers)).cast("d")
        with contextlib.suppress(Failed):
            self._running()
        if self.given_up and self.given_up.cause == TIMEOUT:
            _hung_loading[source] = self.given_up

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.close.alive

    def printed(self) -> str:
        """The start of what the agent has printed, in all its processes."""
        return (self._printed + (self._process.printed() if self._process else ""))[:KEPT]

    def __getstate__(self) -> dict[str, object]:
        """A copy starts a process of its own."""
        return vars(self) | {"_process": None, "shared": None}

    def _running(self) -> GuardedProcess:
        if self.given_up:
            raise Failed(self.given_up)
        if self._process is None or not self.is_running:
            self._printed = self.printed()
            process = GuardedProcess(self._source, self._numbers, self._may_warm_up)
            self._process, self.shared = process, process.shared[len(SHARED) :]
            try:
                self.description = _result(process.ask(self._job))
            except Failed as failed:
                self.given_up = self._located(failed.failure)
                if self.given_up.cause == TIMEOUT:
                    self.given_up = self.given_up._replace(message="it did not finish loading")
                self.close()
                raise Failed(self.given_up) from None
        return self._process

    def memory(self) -> Shared:
        """`shared`, for the next call. Raises `Failed` if the agent does not load."""
        self._running()
        return self.shared

    def call(self, method: str, *arguments: object) -> Any:
        """Call a handler's method, named as in "scorer.play", and return its result.

        Raises `Failed` with step 0, or with no step if the agent does not load.
        """
        process = self._running()
        try:
            return _result(process.ask(pickle.dumps((method, arguments, thoughts.is_watched()), 5)))
        except Failed as failed:
            self._explain(failed, process)
            raise

    def play_on(self, moves: memoryview) -> None:
        """Fill `moves` with what `seat.play_on` returns. The last call must have succeeded."""
        assert self._process
        try:
            if reply := self._process.ask(SIGNAL, moves):
                _result(reply)
        except Failed as failed:
            self._explain(failed, self._process)
            raise

    def _explain(self, failed: Failed, process: GuardedProcess) -> None:
        failed.failure = failure = self._located(failed.failure)._replace(step=0)
        if failure.cause == TIMEOUT and process.shared[IS_WARMING_UP]:
            self._may_warm_up = False

    def _located(self, failure: Failure) -> Failure:
        message, traceback = map(self._source.located, (failure.message, failure.traceback))
        return failure._replace(message=message, traceback=traceback)

    def reload_if_changed(self) -> None:
        """If the agent may have changed its globals, it is loaded anew for the next call."""
        with contextlib.suppress(Failed):
            if self.is_running and self.call("has_changed"):
                self.close()

    def note_success(self, episodes: int = 1) -> None:
        """It has finished this many episodes."""
        self._strikes, self._is_proven = max(self._strikes - episodes, -_MOST_CREDIT), True

    def note_failure(self, failure: Failure) -> None:
        """Give it up, if it has now cost too much time."""
        if not self.is_running or failure.cause == TIMEOUT:
            self._strikes += 1
        if not self.given_up and self._strikes >= (2 * STRIKES if self._is_proven else STRIKES):
            self.given_up = failure
            self.close()

    def pardon(self) -> None:
        """Forget its failures, unless it does not load."""
        self._strikes = 0
        if self.given_up and self.given_up.step is not None:
            self.given_up = None

    def close(self) -> None:
        """End the process. A later call starts a new one."""
        if self._process is not None:
            self._process.close()


def describe(source: AgentSource, options: Options) -> Description:
    """Load the agent to see what it is; under a guard, in a process that is then ended."""
    if not source.move_timeout:
        return Description.of(source.load(options), options)
    with contextlib.closing(Guard(source, options, {})) as guard:
        return guard.description


def _result(reply: tuple[object, list[thoughts.Thought]]) -> Any:
    result, marks = reply
    thoughts.add(marks)
    if isinstance(result, Failure):
        raise Failed(result)
    if isinstance(result, OpponentFailed):
        raise result
    return result
