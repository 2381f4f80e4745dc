"""From key presses to the moves of any game."""

from abc import ABC, abstractmethod
from collections import deque

import numpy as np

from snake_env.engine.game import ARROW_KEYS, Game
from snake_env.views.view import View

#: A move with one of these names is made while no key is down.
_RESTING = ("forward", "straight", "stay", "wait", "noop")
_MOST_QUEUED = 4
#: The relative moves of a snake on a grid, as quarter turns to the right.
TURNS = {"forward": 0, "left": 3, "right": 1}
#: The same, by the number of the action.
QUARTER_TURNS = np.array(list(TURNS.values()))


class Keys:
    """A person at the keyboard. Presses wait in a queue, one for each step, so none is lost.

    It follows the game's `keys`. If those leave a move out, moves are typed as numbers instead.
    With no key, the player rests if the game has a move for that, or keeps going if it has all
    four arrows; any other game waits.
    """

    def __init__(self, game: Game) -> None:
        self.names = names = game.action_names
        self._resting = next((name for name in names if name in _RESTING), None)
        #: From pygame's name of a key, or a number to type, to the name of a move.
        self.bindings = dict(game.keys)
        self._digits = 1
        if set(names) - {self._resting, *self.bindings.values()}:
            named = {key: name for key, name in self.bindings.items() if not key.isdigit()}
            rest = [name for name in names if name not in named.values()]
            self._digits = len(str(len(rest)))
            for number, name in enumerate(rest, 1):
                named[f"{number:0{self._digits}}"] = name
            self.bindings = named
        self._keeps_going = self._resting is None and set(ARROW_KEYS) <= set(names)
        self.queue: deque[str] = deque()
        self._held: list[str] = []
        self._typed = ""
        self._last_arrow: str | None = None

    def press(self, key: str) -> bool:
        """Queue the key's move, and return whether it is one of this game's keys."""
        if key.isdigit() and key not in self.bindings and self._digits > 1:
            self._typed += key
            if len(self._typed) < self._digits:
                return True
            key, self._typed = self._typed, ""
        elif key in self.bindings:
            self._held.append(key)
        if key in self.bindings and len(self.queue) < _MOST_QUEUED:
            self.queue.append(self.bindings[key])
        return key in self.bindings

    def release(self, key: str) -> None:
        self._held = [held for held in self._held if held != key]

    def move(self, view: View, seat: int) -> str | None:
        """The name of the next move, or None to wait for a key."""
        if self.queue:
            name = self.queue.popleft()
            if name in ARROW_KEYS and self._keeps_going:
                self._last_arrow = name
            return name
        if self._resting and self._held:
            return self.bindings[self._held[-1]]
        return self._resting or self._last_arrow

    def legend(self) -> list[tuple[str, str]]:
        """Each key, with what it does."""
        legend = [("arrows", "steer")] if self.bindings.keys() & ARROW_KEYS else []
        for key, name in self.bindings.items():
            if key not in ARROW_KEYS and name != self._resting:
                legend.append((key.title(), name))
        return legend


class HeadingKeys(Keys, ABC):
    """For a snake on a grid. An arrow is a direction on the screen, in either action mode."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.bindings = {arrow: arrow for arrow in ARROW_KEYS}

    @abstractmethod
    def heading(self, view: View, seat: int) -> int:
        """0 up, 1 right, 2 down, 3 left."""

    def move(self, view: View, seat: int) -> str:
        turn, heading = 0, self.heading(view, seat)
        while self.queue and not turn % 2:  # keys that lead on, or into the neck, use up no step
            turn = (ARROW_KEYS.index(self.queue.popleft()) - heading) % 4
        if turn == 2:  # it cannot reverse
            turn = 0
        if "forward" in self.names:
            return next(name for name in TURNS if TURNS[name] == turn)
        return ARROW_KEYS[(heading + turn) % 4]
