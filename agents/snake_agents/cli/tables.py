"""Rankings as tables in the terminal."""

import itertools
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table

from snake_agents.evaluation.ranking import Ranking
from snake_agents.evaluation.report import Report
from snake_agents.play.failures import Failure
from snake_agents.support.encoding import printable

if TYPE_CHECKING:
    from snake_agents.training.experiments.sweeps import Sweep

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _console() -> Console:
    # Users' paths and options are text, not Rich markup.
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    return console


def _escaped(text: str, console: Console) -> str:
    """Escape control characters, so that a file's name or a message cannot move the cursor."""
    return printable(_CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text), console.encoding)


def print_table(
    title: str, columns: Sequence[str], rows: Iterable[Sequence[str]], numbers: Sequence[str] = ()
) -> None:
    """`numbers` names the columns that hold numbers, which are set flush right."""
    table, console = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True), _console()
    for name in columns:
        if name in numbers:
            table.add_column(
                _escaped(name, console), justify="right", overflow="fold", no_wrap=True
            )
        else:
            table.add_column(_escaped(name, console), overflow="fold")
    for row in rows:
        table.add_row(*(_escaped(cell, console) for cell in row))
    console.print(_escaped(title, console), style="bold")
    console.print(table)


def print_ranking(ranking: Ranking) -> None:
    title = f"{ranking.board}, {ranking.episodes} episodes, seed {ranking.seed}"
    numbers = ("score", "95%", "lead", "won", "steps", "µs/move")
    reports = list(ranking.reports.values())
    leads = [one.gap_to(other) for one, other in itertools.pairwise(reports)]
    rows = (
        (
            f"{name}*" if report.learns else name,
            f"{report.mean_score:.1f}",
            _margin(report.interval),
            "" if lead is None else f"{lead.mean:.1f}{' ' if lead.is_real else '?'}",
            _percent(report.win_rate),
            f"{report.steps.mean():,.0f}",
            f"{1e6 * report.seconds_per_move:.2f}",
            _deaths(report),
        )
        for (name, report), lead in itertools.zip_longest(ranking.reports.items(), leads)
    )
    print_table(title, ("agent", *numbers, "ended by"), rows, numbers)
    if leads:
        print(" lead: over the next row, in paired episodes; real (95%) unless marked ?")
    if any(report.learns for report in reports):
        print(" * learns as it plays, each episode from the same weights")
    console = _console()
    for name, report in ranking.reports.items():
        if own := ", ".join(f"{key}={value}" for key, value in report.agent_options.items()):
            console.print(_escaped(f" {name} plays with its own {own}", console), soft_wrap=True)
    for name, report in ranking.reports.items():
        print_failures({name: report.failure})
        if report.unplayed and report.failure and report.failure.step is not None:
            print(
                f"  It kept failing, so its last {report.unplayed} episodes count as 0, unplayed."
            )


def print_failures(failures: Mapping[str, Failure | None]) -> None:
    """Each agent's first failure, with its traceback."""
    console = _console()
    for name, failure in failures.items():
        if failure is not None:
            console.print(_escaped(f"\n{name}: {failure}", console), style="bold", soft_wrap=True)
            if failure.traceback:
                trace = textwrap.indent(failure.traceback, "  ")
                console.print(_escaped(trace, console), soft_wrap=True)


def _margin(interval: tuple[float, float] | None) -> str:
    return "" if interval is None else f"±{(interval[1] - interval[0]) / 2:.1f}"


def _percent(share: float) -> str:
    """A share as a percentage. Only exactly 0 and 1 are shown as 0% and 100%."""
    text = f"{share:.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(text, text) if 0 < share < 1 else text


def _deaths(report: Report) -> str:
    causes = report.summary()["causes"].items()
    episodes = len(report.causes)
    return ", ".join(
        f"{cause} {_percent(count / episodes)}" for cause, count in causes if cause != "won"
    )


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
    numbers = ("nodes", "path length", "µs", "out of budget")
    print_table("Means for one search", ("agent", *numbers), rows, numbers)


def print_sweep(sweep: "Sweep", title: str) -> None:
    rows = []
    for row in sweep.rows:
        data = row.as_data()
        figures = (
            f"{data['mean_score']:.1f}",
            _margin(data["interval"]),
            _percent(fmean(row.win_rates)),
        )
        rows.append((row.name, *figures, str(len(row.runs)), row.runs[0]))
    numbers = ("score", "95% over seeds", "won", "seeds")
    print_table(title, ("settings", *numbers, "first run"), rows, numbers)
