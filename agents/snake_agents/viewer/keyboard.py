"""From arrow keys to the moves of any game."""

from collections import deque

from snake_env.engine.batch import Batch

#: In the order of the grid's headings.
ARROWS = ("up", "right", "down", "left")
_MOST_QUEUED = 4


class Keyboard:
    """Presses wait in a queue, one for each step, so that quick ones are not lost."""

    def __init__(self) -> None:
        self._queue: deque[str] = deque()
        self._held: list[str] = []
        self._last_arrow = "right"

    def press(self, key: str) -> None:
        self._held.append(key)
        if len(self._queue) < _MOST_QUEUED:
            self._queue.append(key)

    def release(self, key: str) -> None:
        self._held = [held for held in self._held if held != key]

    def clear(self) -> None:
        self._queue.clear()
        self._held.clear()

    def move(self, batch: Batch) -> int:
        """An index into the game's `action_names`."""
        names = batch.game.action_names
        if batch.game.name == "grid":
            heading = batch.view(0).heading
            turn = self._turn_from(heading)
            if "forward" in names:
                return names.index({0: "forward", 1: "right", 3: "left"}[turn])
            return (heading + turn) % 4
        if "forward" in names:
            key = self._queue.popleft() if self._queue else next(reversed(self._held), None)
            return names.index(key if key in names else "forward")
        key = self._queue.popleft() if self._queue else self._last_arrow
        self._last_arrow = key if key in ARROWS else self._last_arrow
        return names.index(key)

    def _turn_from(self, heading: int) -> int:
        """Quarter turns to the right. Keys that lead on, or into the neck, use up no step."""
        while self._queue:
            key = self._queue.popleft()
            if key in ARROWS and (turn := (ARROWS.index(key) - heading) % 4) % 2:
                return turn
        return 0
