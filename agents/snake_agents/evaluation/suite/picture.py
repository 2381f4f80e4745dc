"""The picture of the suite's results."""

import math
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from snake_agents.evaluation.plots import (
    NAMES_ARE_TEXT,
    draw_band,
    save_figure,
    set_up_for_curves,
    smoothed,
    style_of,
)
from snake_agents.evaluation.statistics import Estimate
from snake_agents.evaluation.suite.results import Results

_COLUMNS = 3


@rc_context(NAMES_ARE_TEXT)
def plot_results(results: Results, path: Path) -> None:
    rows = math.ceil(len(results.tasks) / _COLUMNS)
    heights = (1.1 + 0.3 * len(results.agents), 0.5 + 1.9 * rows)
    figure = Figure(figsize=(10, sum(heights)), dpi=130, layout="constrained")
    figure.suptitle(results.title, fontweight="bold")
    parts = figure.add_gridspec(2, 1, height_ratios=heights)
    top, bottom = figure.add_subfigure(parts[0]), figure.add_subfigure(parts[1])
    panels = 3 if len(results.agents) > 1 else 2
    _draw_summary(list(top.subplots(1, panels, sharey=True)), results)
    for place, task in enumerate(results.tasks, 1):
        _draw_task(bottom.add_subplot(rows, _COLUMNS, place), results, task)
    bottom.supxlabel(
        "Lines: training games by steps, with a 95% band over seeds. Dots: each seed's test. "
        "0 is random, 1 the best scripted agent.",
        size=9,
    )
    save_figure(figure, path)


def _draw_summary(panels: list[Axes], results: Results) -> None:
    agents = results.agents
    for row, agent in enumerate(agents):
        _draw_estimate(panels[0], row, results.iqm(agent))
        _draw_estimate(panels[1], row, results.gap(agent))
        if row:
            _draw_estimate(panels[2], row, results.beats(agents[0], agent))
    titles = ("Test IQM, with 95% interval", "Training less test", f"Chance that {agents[0]} wins")
    for axes, title, marks in zip(panels, titles, [(0, 1), (0,), (0, 0.5, 1)], strict=False):
        axes.set_title(title, size=10)
        axes.set_yticks(range(len(agents)), agents)
        axes.set_ylim(len(agents) - 0.5, -0.5)
        axes.spines[["top", "right"]].set_visible(False)
        for mark in marks:
            axes.axvline(mark, color="grey", linewidth=0.8, linestyle="--")


def _draw_estimate(axes: Axes, row: int, estimate: Estimate) -> None:
    colour = style_of(row)["color"]
    if estimate.interval:
        low, high = estimate.interval
        (bar,) = axes.barh(row, high - low, 0.6, low, color=colour, alpha=0.45)
        bar.sticky_edges.x.clear()  # or the axis would begin at the bar
    axes.vlines(estimate.value, row - 0.3, row + 0.3, colour, linewidth=2)


def _draw_task(axes: Axes, results: Results, task: str) -> None:
    set_up_for_curves(axes)
    axes.set_title(task, size=10)
    axes.tick_params(labelsize=8)
    beside = axes.inset_axes((1.03, 0, 0.05 + 0.03 * len(results.agents), 1), sharey=axes)
    beside.set(xlim=(-1, len(results.agents)), xticks=[(len(results.agents) - 1) / 2])
    beside.set_xticklabels(["test"], size=8)
    beside.yaxis.set_visible(False)
    beside.spines[["top", "right", "left"]].set_visible(False)
    scale = results.scale(task, "train")
    for place, agent in enumerate(results.agents):
        entries = [entry for entry in results.entries_of(agent, task) if entry.scores]
        style = style_of(place)
        curves = [
            smoothed([point | {"score": scale.of(point["score"])} for point in entry.curve])
            for entry in entries
        ]
        if any(curves):
            draw_band(axes, curves, "", **style)
        elif entries:
            axes.axhline(np.mean([entry.scaled("train") for entry in entries]).item(), **style)
        tests = [entry.scaled("test") for entry in entries]
        beside.plot([place] * len(tests), tests, "o", color=style["color"], ms=4, alpha=0.7)
    for part in (axes, beside):
        for mark in (0, 1):
            part.axhline(mark, color="grey", linewidth=0.8, linestyle="--")
    axes.set_xlim(left=0)
    if not any(entry.curve for entry in results.entries):
        axes.set_xticks([])
