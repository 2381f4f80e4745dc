"""The steps of an episode so far, kept so that they can be seen again and played on from."""

import bisect
from dataclasses import dataclass, field

from snake_agents.core.thoughts import Mark, Thought
from snake_agents.viewer.deaths import Death
from snake_env.engine.scene import Scene
from snake_env.engine.snapshots import State

MAX_BYTES = 2**27
_BYTES_BESIDES = 2000


@dataclass
class Moment:
    """The game after a step, and what its agents made of it."""

    step: int
    state: State
    #: Each seat's latest death and latest failure, in the order in which they happened.
    deaths: list[Death]
    has_ended: bool
    #: By seat: what an agent showed as it chose, and what it drew when asked.
    thoughts: dict[int, list[Thought]] = field(default_factory=dict)
    drawings: dict[int, Scene] = field(default_factory=dict)

    def note(self, death: Death) -> None:
        kind = (death.seat, death.is_failure)
        others = [old for old in self.deaths if (old.seat, old.is_failure) != kind]
        self.deaths = [*others, death]

    def failure_of(self, seat: int) -> Death | None:
        failures = (death for death in self.deaths if death.is_failure)
        return next((failure for failure in failures if failure.seat == seat), None)

    def size(self) -> int:
        drawn = sum(map(bytes_of, self.drawings.values()))
        for shown in self.thoughts.values():
            drawn += sum(mark.positions.nbytes for mark in shown if isinstance(mark, Mark))
        return _BYTES_BESIDES + sum(map(len, self.state.rows)) + drawn


def bytes_of(scene: Scene) -> int:
    below = bytes_of(scene.below) if scene.below else 0
    return below + sum(shape.nbytes for shape in scene.shapes)


class History:
    """An episode's moments. Past `MAX_BYTES`, the older ones lose their drawings, then thin out."""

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
            self._make_room()
        self._moments.append(moment)
        self._at = len(self._moments) - 1

    def _make_room(self) -> None:
        drawn = [kept for kept in self._moments if kept.drawings]
        for kept in drawn[: len(drawn) // 2]:
            kept.drawings.clear()
        if sum(map(Moment.size, self._moments)) > MAX_BYTES * 7 // 8:
            older = max(len(self._moments) * 3 // 4, 1)
            self._moments[:older] = self._moments[:older:2]
        self._bytes = sum(map(Moment.size, self._moments))

    def move(self, moments: int) -> None:
        self._at = min(max(self._at + moments, 0), len(self._moments) - 1)

    def seek(self, step: int) -> None:
        """Show this step, or else the last that is kept before it."""
        self._at = max(bisect.bisect(self._moments, step, key=lambda kept: kept.step) - 1, 0)

    def forget_the_future(self) -> None:
        del self._moments[self._at + 1 :]
