"""Times a hand-written agent's code and, under a guard, holds it to its deadlines."""

import sys
from collections.abc import Callable
from time import perf_counter
from typing import TypeAlias, TypeVar

from snake_agents.play.failures import TooSlow
from snake_env.compiler.numba_internals import event

#: Seconds on top of the move timeout: to load a file, and from each new import or compilation on.
LOADING, IMPORTING, COMPILING = 15.0, 10.0, 120.0
#: And for a process's first move, and each constructor.
WARMING_UP = 5.0
#: For the game's own work between two moves.
BETWEEN_MOVES = 60.0
#: What a guard shares with its process: a time by `perf_counter`, whether it is warming up, and
#: whether it is about to be killed.
DEADLINE, IS_WARMING_UP, IS_STOPPING = SHARED = range(3)
#: Numbers in memory that both can read.
Shared: TypeAlias = "memoryview[float]"
Given = TypeVar("Given")
Result = TypeVar("Result")


class Stopwatch:
    """Calls an agent's functions, and adds up the time that its moves take."""

    has_own_process = False

    def __init__(self) -> None:
        #: The time that moves have taken.
        self.seconds = 0.0

    def move(self, function: Callable[[Given], Result], argument: Given) -> Result:
        began = perf_counter()
        result = function(argument)
        self.seconds += perf_counter() - began
        return result

    def set_up(self, function: Callable[[Given], Result], argument: Given) -> Result:
        """Call a function that makes an agent. That counts as no move."""
        return function(argument)

    def allow(self, seconds: float) -> None:
        """From now on a move may take this long, if that is more than its usual limit."""


class GuardedStopwatch(Stopwatch, event.Listener):
    """It refuses a move that comes late. For one that never comes, it shows the guard a deadline.

    There is one in each guarded process, which hears of all its imports and compilations.
    """

    has_own_process = True

    def __init__(self, shared: Shared, timeout: float, may_warm_up: bool) -> None:
        super().__init__()
        self._shared, self._timeout, self._has_moved = shared, timeout, False
        self._usual_timeout = timeout
        self._warming_up = WARMING_UP if may_warm_up else 0.0
        self._imported: set[str] = set()
        self._compiling: list[tuple[float, float]] = []
        event.register("numba:compiler_lock", self)
        sys.meta_path.insert(0, self)

    def move(self, function: Callable[[Given], Result], argument: Given) -> Result:
        if not self._has_moved:
            self._has_moved = True
            return self.set_up(function, argument)
        shared, began = self._shared, perf_counter()
        shared[DEADLINE] = began + self._timeout
        try:
            result = function(argument)
        finally:
            ended, deadline = perf_counter(), shared[DEADLINE]
            shared[DEADLINE] = ended + BETWEEN_MOVES
            self.seconds += ended - began
        if ended > deadline:
            raise TooSlow(f"a move took {ended - began:.3g} s; the limit is {self._timeout:g} s")
        return result

    def set_up(self, function: Callable[[Given], Result], argument: Given) -> Result:
        self._shared[IS_WARMING_UP] = 1
        try:
            return self.within(self._warming_up, function, argument)
        finally:
            self._shared[IS_WARMING_UP] = 0

    def allow(self, seconds: float) -> None:
        self._timeout = max(self._usual_timeout, seconds)

    def within(self, more: float, function: Callable[[Given], Result], argument: Given) -> Result:
        self._shared[DEADLINE] = perf_counter() + self._timeout + more
        try:
            result, deadline = function(argument), self._shared[DEADLINE]
        finally:
            self._shared[DEADLINE] = perf_counter() + BETWEEN_MOVES
        if perf_counter() > deadline:
            raise TooSlow(f"it took more than {self._timeout + more:g} s to begin")
        return result

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name not in self._imported:
            self._imported.add(name)
            self._shared[DEADLINE] = max(self._shared[DEADLINE], perf_counter() + IMPORTING)

    def on_start(self, compilation: object) -> None:
        self._compiling.append((perf_counter(), self._shared[DEADLINE]))
        self._shared[DEADLINE] = perf_counter() + COMPILING

    def on_end(self, compilation: object) -> None:
        began, deadline = self._compiling.pop()
        self._shared[DEADLINE] = deadline + perf_counter() - began
