"""A tournament as tables."""

import itertools
import math
from typing import TYPE_CHECKING

from snake_agents.support.tables import Note, Table, decimals_for, margin

if TYPE_CHECKING:
    from snake_agents.evaluation.tournaments.results import Standing, Tournament


def ratings_table(result: "Tournament") -> Table:
    standings = result.agents
    decimals = decimals_for(row.mean_score for row in standings if row.mean_score is not None)
    leads = list(itertools.starmap(_lead, itertools.pairwise(standings)))
    rows = [
        (
            str(place),
            standing.agent,
            f"{standing.rating:.0f}",
            margin(standing.interval, 0),
            lead,
            "" if standing.share is None else f"{standing.share:.0%}",
            "" if standing.mean_score is None else f"{standing.mean_score:.{decimals}f}",
            str(standing.games),
            _forfeits(standing),
        )
        for place, (standing, lead) in enumerate(zip(standings, [*leads, ""], strict=True), 1)
    ]
    numbers = ("rating", "95%", "lead", "points", "score", "games")
    is_close = any(lead.endswith("?") for lead in leads)
    notes = ["? this lead over the next agent may be chance"] if is_close else []
    return Table(result.title, ("#", "agent", *numbers, "forfeits"), rows, ("#", *numbers), notes)


def _lead(standing: "Standing", below: "Standing") -> str:
    if standing.withdrawn:
        return ""
    mark = " " if below.agent in standing.beats else "?"
    return f"{abs(standing.rating - below.rating):.0f}{mark}"


def _forfeits(standing: "Standing") -> str:
    if standing.withdrawn:
        return f"all: {', '.join(standing.causes)}"
    return ", ".join(f"{cause} {count}" for cause, count in standing.causes.items())


def cross_table(result: "Tournament") -> Table:
    seated = [standing.agent for standing in result.agents if not standing.withdrawn]
    places = [str(place) for place in range(1, len(seated) + 1)]
    rows = [
        (places[row], name, *map(_points, result.cross_table[row, : len(seated)]))
        for row, name in enumerate(seated)
    ]
    title = "The percentage of points that each row took from each column"
    return Table(title, ("#", "agent", *places), rows, ("#", *places), key_columns=2)


def _points(share: float) -> str:
    return "-" if math.isnan(share) else f"{100 * share:.0f}"


def failure_notes(result: "Tournament") -> list[Note]:
    """Each agent's first failure, with its traceback."""
    notes = []
    for standing in result.agents:
        if failure := standing.failure:
            where = "" if standing.failed_in is None else f", game {standing.failed_in}"
            notes.append(Note(f"{standing.agent}{where}: {failure}", failure.traceback))
    return notes
