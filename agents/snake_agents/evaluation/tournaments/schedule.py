"""Who plays whom, and in which seats."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Sequence

#: A name for each seat.
Seating = tuple[str, ...]
MOST_SEEDS = 10_000
#: With more tables than this to choose from, it is enough that every two entrants meet.
_MOST_TABLES = 15


def draw_tables(names: Iterable[str], seats: int, earlier: Iterable[Seating] = ()) -> list[Seating]:
    """The groups that play each other. The `earlier` ones are kept, so their games are reused.

    The order of the names does not matter.
    """
    names = sorted(names)
    if len(names) < 2:
        return []
    if len(names) < seats:  # each in turn gets the seats that are left over
        return [
            tuple(names[(first + seat) % len(names)] for seat in range(seats))
            for first in range(len(names))
        ]
    tables = [
        table for table in earlier if len(table) == len(set(table).intersection(names)) == seats
    ]
    if seats == 2 or math.comb(len(names), seats) <= _MOST_TABLES:
        return list(dict.fromkeys([*tables, *itertools.combinations(names, seats)]))
    return _covering(names, seats, tables)


def _covering(names: list[str], seats: int, tables: list[Seating]) -> list[Seating]:
    """Add tables greedily until every two entrants have met, and spread the games evenly."""
    unmet = {name: set(names) - {name} for name in names}
    played = Counter[str]()

    def note(table: Seating) -> None:
        played.update(table)
        for name in table:
            unmet[name].difference_update(table)

    def merit(name: str, table: list[str]) -> tuple[int, int, int]:
        return len(unmet[name].intersection(table)), len(unmet[name]), -played[name]

    for earlier in tables:
        note(earlier)
    while any(unmet.values()):
        table: list[str] = []
        for _ in range(seats):
            others = (name for name in names if name not in table)
            table.append(max(others, key=lambda name: merit(name, table)))
        tables.append(tuple(sorted(table)))
        note(tables[-1])
    return tables


def rotations(table: Seating) -> list[Seating]:
    return [table[shift:] + table[:shift] for shift in range(len(table))]


def fixtures(tables: Sequence[Seating], seeds: int) -> list[tuple[Seating, int]]:
    """Each game's seating and episode. A game's number is its place in this list."""
    seatings = dict.fromkeys(seating for table in tables for seating in rotations(table))
    return list(itertools.product(seatings, range(seeds)))
