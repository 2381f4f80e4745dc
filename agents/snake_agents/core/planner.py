"""Agents that read the boards of their own env, and are compiled."""

import copy
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from gymnasium import RewardWrapper
from gymnasium.vector import VectorRewardWrapper
from numpy.typing import ArrayLike

from snake_agents.core.agent import Agent, Env
from snake_env.compiler.intrinsics import pick
from snake_env.compiler.jit import Kernels, compiling, kernel
from snake_env.support.checks import BadValue
from snake_env.support.threads import Pace, run_split

# Wrappers that hand on observations unchanged. Behind any other, only their shape can be checked.
_TRANSPARENT = {
    "Autoreset",
    "DictInfoToList",
    "HumanRendering",
    "Monitor",
    "NormalizeReward",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
    "TimeLimit",
    "VecCheckNan",
    "VecMonitor",
    "VecVideoRecorder",
}
_BYTES_A_CALL = 2**23
Tools = TypeVar("Tools")


class PlannerState(NamedTuple):
    """All that a planner works with, besides the board."""

    #: A named tuple of arrays with a row for each board, or None.
    memory: Any = None
    #: Settings and working arrays, shared by the boards of a thread.
    tools: Any = None


class Fallback(NamedTuple):
    """A second `decide`, for rare positions. It is compiled only once a board needs it."""

    decide: Callable
    #: Makes its tools from the boards. It shares the planner's memory.
    new_tools: Callable[[Any], object]


class BoardReader(Agent):
    """An agent that decides from the boards of its own env, and not from observations."""

    reads_the_board = True

    def _attach(self, env: Env) -> None:
        super()._attach(env)
        self._sees_raw = all(map(_is_transparent, _wrappers(env)))

    def _check_is_latest(self, observations: ArrayLike, count: int) -> None:
        self.batch.require_started()
        if count != self.batch.count or (
            self._sees_raw
            and not np.array_equal(np.ravel(observations), self.batch.observe()[0].ravel())
        ):
            raise BadValue(
                "this is not the latest observation of the env that the agent was made for; "
                "a planner reads that env's board, so make one for each env, with its wrappers"
            )


class Planner(BoardReader):
    """An agent whose moves come from a compiled function of the board."""

    #: Compiled: (params, board, memory, tools, is_new) -> action. It must give the same action
    #: when asked twice. `is_new` tells it that its memory is of another episode or position.
    decide: ClassVar[Callable]
    #: By the negative number that `decide`, or a fallback, returns in place of an action.
    fallbacks: ClassVar[Mapping[int, Fallback]] = {}
    #: Ctrl-C has to wait for a kernel, so a thread gets only so many boards at a time. It is
    #: fewer for large boards, and a slow planner lowers it further in `new_state`.
    boards_a_call: int

    def _attach(self, env: Env) -> None:
        super()._attach(env)
        self._fallback_kernels = Kernels()
        self._prepare()

    def new_state(self, boards: Any) -> PlannerState:
        """Return the planner's memory and tools, sized for these boards."""
        return PlannerState()

    def _prepare(self) -> None:
        self._boards, self._game = self.batch.boards, self.batch.game
        board_bytes = sum(array[:1].nbytes for array in self._boards)
        self.boards_a_call = max(_BYTES_A_CALL // board_bytes, 1)
        self.planner_state = self.new_state(self._boards)
        self._tools = self._for_each_thread(self.planner_state.tools)
        self._fallback_tools: dict[int, list] = {}
        self._known_reset_counts = np.full(self.batch.count, -1)

    def _for_each_thread(self, tools: Tools) -> list[Tools]:
        return [tools, *(copy.deepcopy(tools) for _ in range(self.batch.threads - 1))]

    def likely_fallbacks(self) -> list[int]:
        """The fallbacks to compile along with `decide`, so that no move has to wait for them."""
        return []

    def compile(self) -> Callable:
        for number in self.likely_fallbacks():
            self._fallback(number)
        return self._compile(self.decider(), self.planner_state.tools)

    def _compile(self, decide: Callable, tools: object) -> Callable:
        example = (self.batch.game.params, *self._arguments(), 0, tools, 0, 0)
        return kernel(_over_boards(decide), *example)

    def decider(self) -> Callable:
        """The function to compile: `decide`, unless it depends on the env."""
        return type(self).decide

    def _fallback(self, number: int) -> tuple[Callable, list]:
        """The fallback's kernel, and its tools for each thread."""
        decide, new_tools = self.fallbacks[number]
        if number not in self._fallback_tools:
            self._fallback_tools[number] = self._for_each_thread(new_tools(self._boards))
        tools = self._fallback_tools[number]
        if decide.__name__ not in self._fallback_kernels:
            with compiling(f"the agent {type(self).__name__}"):
                self._fallback_kernels[decide.__name__] = self._compile(decide, tools[0])
        return self._fallback_kernels[decide.__name__], tools

    def _follow_env(self) -> None:
        """Start afresh if a larger level has replaced the arrays, or `set_options` the game."""
        if self.batch.boards is not self._boards or self.batch.game is not self._game:
            self._prepare()

    def _arguments(self) -> tuple:
        """The kernel's arguments between `params` and `fallback`. The last gets the actions."""
        self._follow_env()
        batch = self.batch
        memory, actions = self.planner_state.memory, np.zeros(batch.count, np.int64)
        return self._boards, batch.reset_counts, self._known_reset_counts, memory, actions

    def act(self, observations: ArrayLike, count: int) -> np.ndarray:
        if observations is not self.batch.latest:
            self._check_is_latest(observations, count)
        with self.batch.lock:
            arguments = self._arguments()
            actions = arguments[-1]
            self._run(self.kernel, self._tools, arguments, 0, self._pace)
            while self.fallbacks and (number := actions.item(actions.argmin())) < 0:
                self._run(*self._fallback(number), arguments, number)
            return self.as_actions(actions)

    @functools.cached_property
    def _pace(self) -> Pace:
        return Pace()

    def _run(
        self, decide: Callable, tools: list, arguments: tuple, number: int, pace: Pace | None = None
    ) -> None:
        """Decide on every board; or if `number` is a fallback's, on the boards that need that."""
        at_once = self.boards_a_call * len(tools)
        for game, first, stop in self.batch.spans_by_game():
            given = (game.params, *arguments, number)
            for start in range(first, stop, at_once):
                run_split(decide, given, tools, min(start + at_once, stop), start, pace)

    def as_actions(self, decided: np.ndarray) -> np.ndarray:
        """Convert what `decide` returned for each board to the env's actions."""
        return self.batch.game.as_actions(decided)


def _wrappers(env: Env) -> Iterator[Env]:
    while env is not env.unwrapped:
        yield env
        env = vars(env)["venv" if "venv" in vars(env) else "env"]


def _is_transparent(wrapper: Env) -> bool:
    changes_rewards = isinstance(wrapper, RewardWrapper | VectorRewardWrapper)
    return changes_rewards or type(wrapper).__name__ in _TRANSPARENT


def _over_boards(decide: Callable) -> Callable:
    def decide_all(
        params: tuple,
        boards: Any,
        reset_counts: np.ndarray,
        known_reset_counts: np.ndarray,
        memories: tuple | None,
        actions: np.ndarray,
        fallback: int,
        tools: object,
        start: int,
        stop: int,
    ) -> None:
        for i in range(start, stop):
            board = pick(boards, i)
            if board.state.cause == 0 and (not fallback or actions[i] == fallback):
                memory = None if memories is None else pick(memories, i)
                actions[i] = decide(
                    params, board, memory, tools, known_reset_counts[i] != reset_counts[i]
                )
                known_reset_counts[i] = reset_counts[i]

    return decide_all
