"""The moves of an agent's worst episode, noted while it is scored.

To ask the agent again would give another game, if it is random in its own way or near its timeout.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np

from snake_agents.play.failures import Failure
from snake_agents.play.stopwatch import Shared

#: The most numbers in the moves of one episode.
MOST = 2**19
#: The floats that a tape takes: a heading, the moves in play, and the moves that are kept.
SIZE = 5 + 2 * MOST
#: The width is that of a continuous action, and 0 for a discrete one.
_WIDTH, _HAS_KEPT, _SCORE, _STEPS, _EPISODE = _HEADING = range(5)
Result = TypeVar("Result")


class Played(NamedTuple):
    """An episode as it was scored. The least of several is the worst, as `Report.worst` has it."""

    score: float
    steps: int
    episode: int
    #: The action of each step; None if they were too many to keep.
    moves: np.ndarray | None
    #: What ended it, if the game did not.
    failure: Failure | None = None


class Tape:
    """It lies in memory that a guard can read after it has killed the agent."""

    def __init__(self, shared: Shared, action_shape: tuple[int, ...] | None = None) -> None:
        """It takes the end of `shared`. The one who writes it gives the shape of an action."""
        self._memory = memory = shared[-SIZE:]
        if action_shape is not None:
            memory[_WIDTH] = sum(action_shape)
        self._shape = shape = (int(memory[_WIDTH]),) if memory[_WIDTH] else ()
        self._room = room = MOST // math.prod(shape)
        halves = np.asarray(memory)[len(_HEADING) :].reshape(2, MOST)[:, : room * math.prod(shape)]
        self._in_play, self._kept = (half.reshape(room, *shape) for half in halves)

    def recording(self, step: Callable[..., Result]) -> Callable[..., Result]:
        """`step` for one new episode, which also notes each action."""
        # A memoryview takes a Python number several times faster than an array does.
        in_play = self._in_play if self._shape else self._in_play.data
        places = iter(range(self._room))

        def noted_step(action: int | np.ndarray) -> Result:
            if (place := next(places, None)) is not None:
                in_play[place] = action
            return step(action)

        return noted_step

    def moves_in_play(self, steps: int) -> np.ndarray | None:
        """The first moves of the episode that was recorded last."""
        return self._moves(self._in_play, steps)

    def keep_if_worst(
        self, score: float, steps: int, episode: int, moves: np.ndarray | None = None
    ) -> None:
        """For an episode that has ended. Its `moves` are by default those recorded last."""
        memory = self._memory
        if not memory[_HAS_KEPT] or (score, steps) < (memory[_SCORE], memory[_STEPS]):
            if steps <= self._room:
                self._kept[:steps] = (self._in_play if moves is None else moves)[:steps]
            memory[_SCORE], memory[_STEPS], memory[_EPISODE] = score, steps, episode
            memory[_HAS_KEPT] = 1

    def take_worst(self) -> list[Played]:
        """The worst episode that has ended since it was last asked, if any has."""
        has_kept, score, steps, episode = self._memory[_HAS_KEPT : len(_HEADING)].tolist()
        self._memory[_HAS_KEPT] = 0
        moves = self._moves(self._kept, int(steps))
        return [Played(score, int(steps), int(episode), moves)] if has_kept else []

    def _moves(self, half: np.ndarray, steps: int) -> np.ndarray | None:
        kind = np.float64 if self._shape else np.int64
        return half[:steps].astype(kind) if steps <= self._room else None


def worst_of(episodes: Iterable[Played]) -> Played | None:
    return min(episodes, key=lambda played: played[:3], default=None)
