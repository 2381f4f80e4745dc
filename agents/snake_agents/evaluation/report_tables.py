"""Reports as tables: one agent's, or a ranking of several on the same episodes."""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from snake_agents.support.tables import Note, Part, Table, decimals_for, margin, percent

if TYPE_CHECKING:
    from snake_agents.evaluation.ranking import Ranking
    from snake_agents.evaluation.report import Report


def ranking_tables(ranking: "Ranking") -> list[Part]:
    title = f"{ranking.board}, {ranking.episodes} episodes, seed {ranking.seed}"
    return [ranking_table(title, ranking.reports), *failure_notes(ranking.reports)]


def ranking_table(title: str, reports: Mapping[str, "Report"]) -> Table:
    """A row for each agent, in the order given."""
    decimals = decimals_for(report.mean_score for report in reports.values())
    leads = [one.gap_to(other) for one, other in itertools.pairwise(reports.values())]
    rows = [
        {
            "agent": f"{name}*" if report.learns else name,
            "score": f"{report.mean_score:.{decimals}f}",
            "95%": margin(report.interval, decimals),
            "lead": f"{lead.mean:.{decimals}f}{' ' if lead.is_real else '?'}" if lead else "",
            "won": percent(report.win_rate),
            "steps": f"{report.steps.mean():,.0f}",
            "µs/move": f"{1e6 * report.seconds_per_move:.2f}",
            "ended by": cause_shares([report], left_out="won"),
        }
        for (name, report), lead in itertools.zip_longest(reports.items(), leads)
    ]
    notes = []
    if leads:
        notes.append("lead: over the next row, in paired episodes; real (95%) unless marked ?")
    if any(report.learns for report in reports.values()):
        notes.append("* learns as it plays, each episode from the same weights")
    for name, report in reports.items():
        if own := ", ".join(f"{key}={value}" for key, value in report.agent_options.items()):
            notes.append(f"{name} plays with its own {own}")
        if report.sampled is not None:
            notes.append(
                f"{name} {'samples its' if report.sampled else 'makes its likeliest'} moves"
            )
    columns = [name for name in rows[0] if leads or name != "lead"]
    cells = [[row[name] for name in columns] for row in rows]
    return Table(title, columns, cells, numbers=columns[1:-1], notes=notes)


def cause_shares(reports: Iterable["Report"], left_out: str = "") -> str:
    """How their episodes ended, the commonest cause first, as in "wall 60%, body 40%"."""
    causes = Counter(cause for report in reports for cause in report.causes.tolist())
    shown = ((cause, count) for cause, count in causes.most_common() if cause != left_out)
    return ", ".join(f"{cause} {percent(count / causes.total())}" for cause, count in shown)


def failure_notes(reports: Mapping[str, "Report"]) -> list[Note]:
    """Each agent's first failure, with its traceback."""
    notes = []
    for name, report in reports.items():
        if failure := report.failure:
            lines = [failure.traceback] if failure.traceback else []
            if report.unplayed and failure.step is not None:
                lines.append(
                    f"It kept failing, so its last {report.unplayed} episodes count as 0, unplayed."
                )
            notes.append(Note(f"{name}: {failure}", "\n".join(lines)))
    return notes


def searches_table(reports: Mapping[str, "Report"]) -> Table:
    """A row for each agent that counts its searches."""
    rows = []
    for name, report in reports.items():
        if "searches" in report.counts:
            total = report.summary()["counts"]
            seconds = report.seconds_per_move * report.steps.sum()
            rows.append(
                (
                    name,
                    f"{total['nodes'] / total['searches']:.1f}",
                    f"{total['path_steps'] / total['paths']:.2f}" if total["paths"] else "",
                    f"{1e6 * seconds / total['searches']:.1f}",
                    f"{total['ran_out'] / total['searches']:.1%}",
                )
            )
    numbers = ("nodes", "path length", "µs", "out of budget")
    return Table("Means for one search", ("agent", *numbers), rows, numbers)
