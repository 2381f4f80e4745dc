"""The clause queue, a way to script an agent that never shakes between two rules."""

from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from snake_env.support.checks import BadType, BadValue

State = TypeVar("State")
Clause = tuple[Callable[[State], ArrayLike], object]


class ClauseQueue(Generic[State]):
    """Clauses, each a condition and an action. The one at the front acts for as long as it holds.

    A condition is a function of whatever you pass to `tick`; an action is a value, or such a
    function. If conditions return arrays, each entry has a queue of its own.

        >>> queue = ClauseQueue([(lambda x: x < 2, "up"), (lambda x: x > 0, "down")])
        >>> [queue.tick(x) for x in (0, 1, 2, 2, 1)]
        ['up', 'up', None, 'down', 'down']
    """

    def __init__(self, clauses: Iterable[Clause[State]]) -> None:
        self.clauses = list(clauses)
        if not self.clauses:
            raise BadValue("a clause queue needs at least one clause")
        for clause in self.clauses:
            if not (isinstance(clause, tuple | list) and len(clause) == 2 and callable(clause[0])):
                raise BadType(f"a clause must be (condition function, action), not {clause!r}")
        #: The index of the clause at the front.
        self.front: int | np.ndarray = 0

    def reset(self, where: ArrayLike = True) -> None:
        """Put the clauses back in their first order: in all queues, or `where` it is true."""
        self.front = 0 if where is True else np.where(where, 0, self.front)

    def tick(self, state: State, idle: object = None) -> Any:
        """The front clause's action if its condition holds; else move it back and give `idle`."""
        return self._look(state, idle, 1)

    def first(self, state: State, idle: object = None) -> Any:
        """Move on to the first clause that holds, and give its action; `idle` if none does."""
        return self._look(state, idle, len(self.clauses))

    def _look(self, state: State, idle: object, looks: int) -> object:
        if getattr(self.front, "ndim", 0):
            return self._look_in_each(state, idle, looks)
        for _ in range(looks):
            holds = self.clauses[self.front][0](state)
            if not isinstance(holds, int | np.bool_) and np.ndim(holds):
                return self._look_in_each(state, idle, looks)
            if holds:
                return self._action(int(self.front), state)
            self.front = (self.front + 1) % len(self.clauses)
        return idle

    def _look_in_each(self, state: State, idle: object, looks: int) -> np.ndarray:
        holds = np.array([condition(state) for condition, _ in self.clauses], np.bool_)
        entries = np.indices(holds.shape[1:], sparse=True)
        for _ in range(looks):
            acts = holds[(self.front, *entries)]
            self.front = (self.front + ~acts) % len(self.clauses)
            if acts.all():
                break
        chosen = np.full(acts.shape, idle)
        for index in np.flatnonzero(np.bincount(np.asarray(self.front)[acts])).tolist():
            chosen = np.where(acts & (self.front == index), self._action(index, state), chosen)
        return chosen

    def _action(self, index: int, state: State) -> Any:
        given = self.clauses[index][1]
        return given(state) if callable(given) else given
