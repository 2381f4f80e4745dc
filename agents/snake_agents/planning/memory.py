"""What `mcts` keeps for each player from one move to the next."""

from collections.abc import Sequence

import numpy as np

from snake_agents.planning.advisors import NO_MEMORY, Memory
from snake_agents.planning.search import MAX_DEPTH, NO_MOVE, TALLY, Players
from snake_env.engine.batch import Batch
from snake_env.engine.rng import RNG, scramble, states_from
from snake_env.teams.team import Roster


class PlayerMemory:
    """Arrays with a row for each board and slot, which start afresh for each new player."""

    def __init__(self, batch: Batch, slots: int, moves: int) -> None:
        self._batch, self._slots, self._moves = batch, slots, moves
        places = batch.count * slots
        self._generators = np.zeros(places, RNG)
        #: The board's reset count and the player's id; and its step when it last searched.
        self._owners, self._steps = np.full((places, 2), -1), np.zeros(places, np.int64)
        #: The best line that it found then, from its first move on.
        self._lines = np.zeros((places, MAX_DEPTH + 1), np.int16)
        self._futures = np.zeros(places, np.uint64)
        self._rewarded = np.zeros((places, moves), np.int64)
        self._gains = np.zeros(places)
        #: The policy's memory before and after it saw that position.
        self._recalled: dict[int, tuple[Memory, Memory]] = {}
        self._places = np.zeros(0, np.int64)

    def seed(self, seeds: Sequence[int], boards: Sequence[int]) -> None:
        self._owners.reshape(-1, self._slots, 2)[boards] = -1
        by_slot = states_from(seeds)[:, None] + np.arange(self._slots, dtype=np.uint64)
        self._generators["rng"].reshape(-1, self._slots)[boards] = scramble(by_slot)

    def recall(self, roster: Roster) -> tuple[Players, np.ndarray]:
        """The kernel's arrays for these players, and which of them are new."""
        self._places = places = roster.boards * self._slots + roster.slots % self._slots
        owners = np.column_stack([self._batch.reset_counts[roster.boards], roster.ids])
        steps = self._batch.episodes["steps"][roster.boards]
        are_new = (self._owners[places] != owners).any(axis=1)
        have_moved = ~are_new & (steps != self._steps[places])
        self._owners[places], self._steps[places] = owners, steps
        fresh, moved = places[are_new], places[have_moved]
        self._lines[fresh], self._futures[fresh] = NO_MOVE, 0
        self._rewarded[fresh] = self._gains[fresh] = 0
        self._lines[moved, :-1] = self._lines[moved, 1:]
        if self._recalled:
            for place in fresh.tolist():
                self._recalled.pop(place, None)
            for place in self._recalled.keys() & moved.tolist():
                self._recalled[place] = (self._recalled[place][1], NO_MEMORY)
        count, lines = len(places), self._lines[places]
        plans = np.full((count, self._moves, MAX_DEPTH), NO_MOVE, np.int16)
        plans[np.arange(count), lines[:, 0]] = lines[:, 1:]
        players = Players(
            np.array(roster.boards),
            np.array(roster.slots),
            self._generators[places],
            lines[:, 0].astype(np.int64),
            self._futures[places],
            plans,
            self._rewarded[places],
            self._gains[places],
            np.zeros((count, self._moves), TALLY),
            *np.zeros((2, count), np.int64),
        )
        return players, are_new

    def keep(self, players: Players, moves: np.ndarray) -> None:
        """Keep what the search for the players last recalled has changed, and their best moves."""
        places = self._places
        self._generators[places] = players.generators
        self._rewarded[places] = players.rewarded
        self._gains[places], self._lines[places, 0] = players.gains, moves
        chosen = np.arange(len(places)), moves
        self._lines[places, 1:] = players.plans[chosen]
        self._futures[places] = players.tallies["generator"][chosen]

    def policy_memories(self) -> list[Memory]:
        return [self._recalled.get(place, [NO_MEMORY])[0] for place in self._places.tolist()]

    def keep_policy_memories(self, before: list[Memory], after: dict[int, Memory]) -> None:
        for row, memory in after.items():
            self._recalled[int(self._places[row])] = (before[row], memory)
