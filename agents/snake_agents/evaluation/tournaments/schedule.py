"""Who plays whom, and in which seats."""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np

#: A name for each seat.
Seating = tuple[str, ...]
MOST_SEEDS = 10_000
#: With more tables than this to choose from, it is enough that every two entrants meet.
_MOST_TABLES = 15
#: A merit so low that nobody is chosen twice for one table.
_SEATED = -(2**62)


def draw_tables(names: Iterable[str], seats: int, earlier: Iterable[Seating] = ()) -> list[Seating]:
    """The groups that play each other. The `earlier` ones are kept, so their games are reused.

    The order of the names does not matter.
    """
    names = sorted(entered := set(names))
    if len(names) < 2:
        return []
    if len(names) < seats:  # each in turn gets the seats that are left over
        return [
            tuple(names[(first + seat) % len(names)] for seat in range(seats))
            for first in range(len(names))
        ]
    tables = [table for table in earlier if len(table) == len(entered.intersection(table)) == seats]
    if seats == 2 or math.comb(len(names), seats) <= _MOST_TABLES:
        return list(dict.fromkeys([*tables, *itertools.combinations(names, seats)]))
    return _covering(names, seats, tables)


def _covering(names: list[str], seats: int, tables: list[Seating]) -> list[Seating]:
    """Add tables greedily until every two entrants have met, and spread the games evenly."""
    count, numbers = len(names), {name: number for number, name in enumerate(names)}
    # A seat goes to whoever has not met the most at the table, then to whoever has the most left
    # to meet, then to whoever has played least. These weights make that one number.
    left_weight = count**2 + len(tables)  # more games than anyone plays
    table_weight = left_weight * count
    unmet = table_weight * (1 - np.eye(count, dtype=np.int64))
    merits = np.full(count, left_weight * (count - 1))

    def note(table: list[int]) -> int:
        """Returns how many pairs meet for the first time."""
        merits[table] -= 1
        new = [pair for pair in itertools.permutations(table, 2) if unmet[pair]]
        for one, other in new:
            unmet[one, other] = 0
            merits[one] -= left_weight
        return len(new) // 2

    pairs_left = math.comb(count, 2)
    for earlier in tables:
        pairs_left -= note([numbers[name] for name in earlier])
    while pairs_left:
        table, for_seat = [], merits.copy()
        for _ in range(seats):
            table.append(chosen := int(for_seat.argmax()))
            for_seat += unmet[chosen]
            for_seat[chosen] = _SEATED
        tables.append(tuple(names[number] for number in sorted(table)))
        pairs_left -= note(table)
    return tables


def rotations(table: Seating) -> list[Seating]:
    return [table[shift:] + table[:shift] for shift in range(len(table))]


def fixtures(tables: Sequence[Seating], seeds: int) -> list[tuple[Seating, int]]:
    """Each game's seating and episode. A game's number is its place in this list."""
    seatings = dict.fromkeys(seating for table in tables for seating in rotations(table))
    return list(itertools.product(seatings, range(seeds)))
