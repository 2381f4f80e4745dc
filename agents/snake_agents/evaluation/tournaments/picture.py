"""A tournament's cross table, beside its ratings."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from snake_agents.base.files import replacing
from snake_agents.evaluation.tournaments.results import Tournament

_LONGEST_NAME = 40
_WORKS, _FAILS = "#0072b2", "#d55e00"


def plot_tournament(result: Tournament, path: Path) -> None:
    names = [_shortened(it.agent) for it in result.agents]
    side = min(max(0.3 * len(names), 2.6), 24)  # inches
    size = (side + 3.6 + 0.075 * max(map(len, names)), side + 1.1)
    figure = Figure(figsize=size, dpi=130, layout="constrained")
    table, ratings = figure.subplots(1, 2, sharey=True, width_ratios=(side, 3))
    figure.suptitle(result.title, parse_math=False, wrap=True, fontsize=11)
    _draw_table(table, result.cross_table, font_size=min(27 * side / len(names), 12))
    labels = [f"{name}  {place:>2}" for place, name in enumerate(names, 1)]
    table.set_yticks(range(len(names)), labels, parse_math=False, fontsize=9)
    _draw_ratings(ratings, result)
    with replacing(path) as draft:
        figure.savefig(draft)


def _shortened(name: str) -> str:
    name = "".join(it if it.isprintable() else "?" for it in name)
    return name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :]


def _draw_table(axes: Axes, shares: np.ndarray, font_size: float) -> None:
    colours = colormaps["RdBu"].with_extremes(bad="#dddddd")
    axes.imshow(shares, colours, vmin=-0.1, vmax=1.1, aspect="auto", interpolation="nearest")
    for row, column in np.argwhere(~np.isnan(shares)):
        share = shares[row, column]
        ink = "white" if abs(share - 0.5) > 0.35 else "black"
        text = axes.text(column, row, f"{100 * share:.0f}", color=ink, fontsize=font_size)
        text.set(ha="center", va="center", in_layout=False)
    places = range(len(shares))
    axes.set_xticks(places, [str(it + 1) for it in places], fontsize=min(font_size, 9))
    axes.xaxis.tick_top()
    axes.set_xlabel("% of points taken from the column", fontsize=9)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _draw_ratings(axes: Axes, result: Tournament) -> None:
    for row, it in enumerate(result.agents):
        colour = _FAILS if it.causes else _WORKS
        margin = it.interval and it.interval[1] - it.rating
        axes.errorbar(it.rating, row, xerr=margin, fmt="x" if it.withdrawn else "o", color=colour)
        note = f"{it.rating:.0f} {', '.join(it.causes)}"
        axes.text(1.02, row, note, va="center", fontsize=9, transform=axes.get_yaxis_transform())
    axes.set_xlabel("rating, with 95% interval" if result.seeds > 1 else "rating", fontsize=9)
    axes.grid(alpha=0.3)
    axes.tick_params(length=0, labelsize=9)
    axes.spines[:].set_visible(False)
