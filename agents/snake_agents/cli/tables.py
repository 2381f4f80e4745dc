"""Rankings as tables in the terminal."""

import textwrap
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table

from snake_agents.evaluation.ranking import Ranking
from snake_agents.evaluation.report import Report

if TYPE_CHECKING:
    from snake_agents.training.sweeps import Sweep


def print_table(title: str, columns: dict[str, bool], rows: Iterable[Sequence[str]]) -> None:
    """`columns` tells which hold numbers."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for name, is_number in columns.items():
        table.add_column(name, justify="right" if is_number else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    # Users' paths and options are text, not Rich markup.
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 160
    console.print(title, style="bold")
    console.print(table)


def print_ranking(ranking: Ranking) -> None:
    options = (f"{key}={textwrap.shorten(str(it), 40)}" for key, it in ranking.options.items())
    title = ", ".join(
        [ranking.env_id, *options, f"{ranking.episodes} episodes, seed {ranking.seed}"]
    )
    numbers = dict.fromkeys(("score", "95%", "won", "steps", "µs/move"), True)
    rows = (
        (
            f"{name}*" if report.learns else name,
            f"{report.mean_score:.1f}",
            _margin(report.interval),
            _percent(report.win_rate),
            f"{report.steps.mean():,.0f}",
            f"{1e6 * report.seconds_per_move:.2f}",
            _deaths(report),
        )
        for name, report in ranking.reports.items()
    )
    print_table(title, {"agent": False, **numbers, "ended by": False}, rows)
    if any(report.learns for report in ranking.reports.values()):
        print(" * learns as it plays, each episode from the same weights")


def _margin(interval: tuple[float, float] | None) -> str:
    return "" if interval is None else f"±{(interval[1] - interval[0]) / 2:.1f}"


def _percent(share: float) -> str:
    """Never rounds to 0% or 100% what is not."""
    text = f"{share:.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(text, text) if 0 < share < 1 else text


def _deaths(report: Report) -> str:
    causes = report.summary()["causes"].items()
    episodes = len(report.causes)
    return ", ".join(f"{it} {_percent(count / episodes)}" for it, count in causes if it != "won")


def print_searches(ranking: Ranking) -> None:
    rows = []
    for name, report in ranking.reports.items():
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
    numbers = dict.fromkeys(("nodes", "path length", "µs", "out of budget"), True)
    print_table("Means for one search", {"agent": False, **numbers}, rows)


def print_sweep(sweep: "Sweep", title: str) -> None:
    rows = []
    for row in sweep.rows:
        data, settings = row.as_data(), " ".join(f"{key}={it}" for key, it in row.settings.items())
        figures = (
            f"{data['mean_score']:.1f}",
            _margin(data["interval"]),
            _percent(fmean(row.win_rates)),
        )
        rows.append((settings or "as given", *figures, str(len(row.runs)), row.runs[0]))
    numbers = dict.fromkeys(("score", "95% over seeds", "won", "seeds"), True)
    print_table(title, {"settings": False, **numbers, "first run": False}, rows)
