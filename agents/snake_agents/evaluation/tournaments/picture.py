"""A tournament's cross table, beside its ratings."""

import warnings
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from snake_agents.evaluation.plots import save_figure
from snake_agents.evaluation.tournaments.results import Tournament
from snake_env.support.fonts import USUAL, fonts_for

_LONGEST_NAME = 40
#: In a larger table the numbers would be too small to read, and take most of the time.
_MOST_NUMBERED = 50
_WORKS, _FAILS = "#0072b2", "#d55e00"


def plot_tournament(result: Tournament, path: Path) -> None:
    names = [_shortened(standing.agent, _LONGEST_NAME) for standing in result.agents]
    seated = max(sum(not standing.withdrawn for standing in result.agents), 1)
    cell = min(max(0.3, 2.6 / len(names)), 24 / len(names))  # inches
    width = max(cell * seated, 2.6)
    size = (width + 3.6 + 0.075 * max(map(len, names)), cell * len(names) + 1.1)
    figure = Figure(figsize=size, dpi=130, layout="constrained")
    table, ratings = figure.subplots(1, 2, sharey=True, width_ratios=(width, 3))
    figure.suptitle(result.title, parse_math=False, wrap=True, fontsize=11)
    _draw_table(table, result.cross_table[:seated, :seated], font_size=min(27 * cell, 12))
    labels = [f"{name}  {place:>2}" for place, name in enumerate(names, 1)]
    failures = (standing.failure.message for standing in result.agents if standing.failure)
    family = [USUAL, *(font.name for font in fonts_for("".join([*names, *failures])))]
    lettering = {"parse_math": False, "fontsize": min(36 * cell, 9), "family": family}
    table.set_yticks(range(len(names)), labels, **lettering)
    table.set_ylim(len(names) - 0.5, -0.5)
    for row, standing in enumerate(result.agents):
        if standing.withdrawn and (failure := standing.failure):
            why = _shortened(f"{failure.cause}: {failure.message}", int(14 * (width + 3)))
            text = table.text(-0.4, row, why, color=_FAILS)
            text.set(va="center", in_layout=False, **lettering)
    _draw_ratings(ratings, result, seated, min(60 * cell, 9))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # no installed font has that script
        save_figure(figure, path)


def _shortened(text: str, most: int) -> str:
    text = "".join(letter if letter.isprintable() else "?" for letter in text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def _draw_table(axes: Axes, shares: np.ndarray, font_size: float) -> None:
    colours = colormaps["RdBu"].with_extremes(bad="#dddddd")
    places = range(len(shares))
    axes.pcolormesh(places, places, shares, cmap=colours, vmin=-0.1, vmax=1.1)
    axes.set_xlim(-0.5, len(shares) - 0.5)
    if len(shares) <= _MOST_NUMBERED:
        for row, column in np.argwhere(~np.isnan(shares)):
            share = shares[row, column]
            ink = "white" if abs(share - 0.5) > 0.35 else "black"
            text = axes.text(column, row, f"{100 * share:.0f}", color=ink, fontsize=font_size)
            text.set(ha="center", va="center", in_layout=False)
    axes.set_xticks(places, [str(place + 1) for place in places], fontsize=min(font_size, 9))
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.set_xlabel("% of points taken from the column", fontsize=9)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _draw_ratings(axes: Axes, result: Tournament, seated: int, size: float) -> None:
    for row, standing in enumerate(result.agents[:seated]):
        margin = standing.interval[1] - standing.rating if standing.interval else None
        colour = _FAILS if standing.causes else _WORKS
        axes.errorbar(standing.rating, row, xerr=margin, fmt="o", color=colour)
        note = f"{standing.rating:.0f} {', '.join(standing.causes)}"
        axes.text(1.02, row, note, va="center", size=size, transform=axes.get_yaxis_transform())
    axes.set_xlabel("rating, with 95% interval" if result.seeds > 1 else "rating", fontsize=9)
    axes.xaxis.set_label_position("top")
    axes.xaxis.tick_top()
    axes.grid(axis="x", alpha=0.3)
    axes.patch.set_visible(False)
    axes.tick_params(length=0, labelsize=9)
    axes.spines[:].set_visible(False)
