"""The steps of an episode so far, kept so that they can be seen again and played on from."""

import bisect
from dataclasses import dataclass, field
from typing import NamedTuple

from numpy.typing import ArrayLike

from snake_agents.base.thoughts import Mark, Thought
from snake_env.engine.scene import Scene
from snake_env.engine.snapshots import State

MAX_BYTES = 2**27
_BYTES_BESIDES = 2000


class Death(NamedTuple):
    """Also an agent's failure, such as a timeout."""

    seat: int
    step: int
    cause: str
    #: One position, or none if the game does not say.
    site: list[ArrayLike]
    #: For a failure, what went wrong.
    message: str | None = None


@dataclass
class Moment:
    """The game after a step, and what its agents made of it."""

    step: int
    state: State
    #: The latest of each seat, in the order in which they happened.
    deaths: dict[int, Death]
    has_ended: bool
    #: By seat: what an agent showed as it chose, and what it drew when asked.
    thoughts: dict[int, list[Thought]] = field(default_factory=dict)
    drawings: dict[int, Scene] = field(default_factory=dict)

    def size(self) -> int:
        layers = [it for scene in self.drawings.values() for it in (scene, scene.below) if it]
        arrays = [shapes for layer in layers for shapes in layer.shapes]
        arrays += [
            it.positions for seat in self.thoughts.values() for it in seat if isinstance(it, Mark)
        ]
        return _BYTES_BESIDES + sum(map(len, self.state.rows)) + sum(it.nbytes for it in arrays)


class History:
    """When it grows too large it drops every other step, but for the first and the latest."""

    def __init__(self, first: Moment) -> None:
        self._moments, self._bytes = [first], 0
        #: The index of the moment that is shown.
        self._at = 0

    @property
    def shown(self) -> Moment:
        return self._moments[self._at]

    @property
    def latest(self) -> Moment:
        return self._moments[-1]

    def add(self, moment: Moment) -> None:
        self._bytes += self.latest.size()
        if self._bytes > MAX_BYTES:
            spared = max(len(self._moments) * 3 // 4, 1)
            self._moments[:spared] = self._moments[:spared:2]
            self._bytes = sum(it.size() for it in self._moments)
        self._moments.append(moment)
        self._at = len(self._moments) - 1

    def move(self, moments: int) -> None:
        self._at = min(max(self._at + moments, 0), len(self._moments) - 1)

    def seek(self, step: int) -> None:
        """Show this step, or else the last that is kept before it."""
        self._at = max(bisect.bisect(self._moments, step, key=lambda it: it.step) - 1, 0)

    def forget_the_future(self) -> None:
        del self._moments[self._at + 1 :]
