"""The pictures of results."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, PercentFormatter

from snake_agents.evaluation.duels import Duel
from snake_agents.evaluation.report import band_of
from snake_agents.storage.runs import Record
from snake_agents.support.files import replacing

KINDS = (".png", ".svg", ".pdf")
# Okabe and Ito's palette.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("-", "--", ":", "-.")
NAMES_ARE_TEXT: Any = {"text.parse_math": False}
_SMOOTH_POINTS, _POINTS_FOR_A_BAND = 20, 10
Curve = Sequence[Mapping[str, float]]


def _new_plot(title: str, ylabel: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(6.4, 3.6), dpi=150, layout="constrained")
    axes = figure.subplots()
    axes.set(title=title, xlabel="steps", ylabel=ylabel)
    set_up_for_curves(axes)
    return figure, axes


def set_up_for_curves(axes: Axes) -> None:
    axes.set_prop_cycle(color=_COLOURS)
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)


def style_of(place: int) -> dict[str, Any]:
    """The colour and dashes of the curve with this number."""
    turn, colour = divmod(place, len(_COLOURS))
    return {"color": _COLOURS[colour], "linestyle": _DASHES[turn % len(_DASHES)]}


def save_figure(figure: Figure, path: Path, follow_link: bool = True) -> None:
    with replacing(path, follow_link) as draft:
        figure.savefig(draft)


def _columns(curve: Curve) -> np.ndarray:
    """A curve's steps and scores, as two rows."""
    return np.array([[point[key] for point in curve] for key in ("steps", "score")])


def smoothed(training: Curve) -> Curve:
    """Average neighbouring points, since one of a training curve can rest on a single game."""
    if not training:
        return []
    parts = np.array_split(_columns(training).T, min(_SMOOTH_POINTS, len(training)))
    means = (part.mean(axis=0) for part in parts)
    return [{"steps": steps, "score": score} for steps, score in means]


def curves_of(groups: Mapping[str, Sequence[Record]]) -> dict[str, list[Curve]]:
    """For each name, the held-out curves of its seeds.

    If a seed has too few points to show the shape of a band, all get their training curves.
    """
    banded = [record for records in groups.values() for record in records if len(records) > 1]
    is_sparse = any(len(record["curve"]) < _POINTS_FOR_A_BAND for record in banded)
    has_training = all(run.get("training_curve") for group in groups.values() for run in group)

    def curve_of(record: Record) -> Curve:
        if is_sparse and has_training:
            return smoothed(record["training_curve"])
        return record["curve"]

    return {name: list(map(curve_of, records)) for name, records in groups.items()}


def draw_band(axes: Axes, curves: Sequence[Curve], marker: str, **style: Any) -> Line2D:
    """The mean of several seeds, with Student's 95% interval, over the steps that all cover.

    Their points fall at different steps, so each curve is read between its own. A lone curve gets
    no band, and has its points marked.
    """
    tables = [_columns(curve) for curve in curves if curve]
    if len(tables) < 2:
        steps, scores = tables[0] if tables else _columns([])
        return axes.plot(steps, scores, marker=marker, ms=3, **style)[0]
    steps = np.unique(np.concatenate([table[0] for table in tables]))
    steps = steps[steps >= max(table[0, 0] for table in tables)]
    steps = steps[steps <= max(min(table[0, -1] for table in tables), steps[0])]
    scores = np.array([np.interp(steps, *table) for table in tables])
    low, high = band_of(scores)
    limits = axes.dataLim.frozen()
    width, marker = (6, ".") if len(steps) == 1 else (0, "")  # a single point would not show
    axes.fill_between(steps, low, high, color=style["color"], alpha=0.2, linewidth=width)
    axes.dataLim.set(limits)  # the band of two seeds can be far wider than the scores
    return axes.plot(steps, scores.mean(axis=0), marker=marker, **style)[0]


def _is_held_out(point: Mapping[str, float]) -> bool:
    """Whether a point is of held-out games. In older runs it is of training games."""
    return "games" in point


def plot_run(curve: Curve, training: Curve, title: str, path: Path) -> None:
    """Save the plot of one run in its folder, where a link must not lead the file elsewhere."""
    save_figure(_run_figure(curve, training, title), path, follow_link=False)


def run_png(curve: Curve, training: Curve, title: str) -> bytes:
    """The plot of one run, at the size for a notebook."""
    _run_figure(curve, training, title).savefig(png := io.BytesIO(), format="png", dpi=100)
    return png.getvalue()


@rc_context(NAMES_ARE_TEXT)
def _run_figure(curve: Curve, training: Curve, title: str) -> Figure:
    """The plot of one run: its held-out curve, over that of its training games."""
    figure, axes = _new_plot(title, "mean score")
    training = [*(point for point in curve if not _is_held_out(point)), *training]
    held_out = [point for point in curve if _is_held_out(point)]
    axes.plot(*_columns(training), "-", color="silver", label="training games, as they end")
    axes.plot(*_columns(held_out), ".-", label="held-out games")
    axes.legend(frameon=False, fontsize=8)
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)
    return figure


@rc_context(NAMES_ARE_TEXT)
def plot_curves(
    curves: Mapping[str, Sequence[Curve]],
    baselines: Mapping[str, float],
    title: str,
    path: Path,
) -> None:
    """Plot `curves`, which has one for each seed of each name, with `baselines` as lines."""
    are_old = {name: not all(map(_is_held_out, seeds[0])) for name, seeds in curves.items()}
    where = "while training" if all(are_old.values()) else "on held-out games"
    figure, axes = _new_plot(title, f"mean score {where}")
    lines = [
        draw_band(axes, seeds, ".", **style_of(at)) for at, seeds in enumerate(curves.values())
    ]
    if any(len(seeds) > 1 for seeds in curves.values()):
        axes.set_xlabel("steps (a band is the 95% interval over seeds)")
    note = "" if all(are_old.values()) else " (while training)"
    names = [name + note if is_old else name for name, is_old in are_old.items()]
    figure.legend(lines, names, loc="outside lower center", frameon=False, fontsize=8)
    figure.set_figheight(3.6 + 0.17 * len(names))
    axes.set_xlim(left=0)
    axes.set_ylim(0, 1.05 * max(axes.get_ylim()[1], *baselines.values(), 1))
    # Baselines too close for a label each share one.
    labels: dict[int, list[str]] = {}
    for name, score in baselines.items():
        axes.axhline(score, color="grey", linewidth=0.8, linestyle="--")
        labels.setdefault(round(25 * score / axes.get_ylim()[1]), []).append(name)
    for names in labels.values():
        place = (1.01, baselines[names[0]])
        axes.text(
            *place, ", ".join(names), transform=axes.get_yaxis_transform(), va="center", size=7
        )
    save_figure(figure, path)


@rc_context(NAMES_ARE_TEXT)
def plot_duel(result: Duel, names: Sequence[str], title: str, measure: str, path: Path) -> None:
    figure, axes = _new_plot(title, f"share of {measure}, with 95% interval")
    by_seed = result.shares.mean(axis=1)
    for shares in (by_seed, 1 - by_seed):
        axes.plot(result.steps, shares.mean(axis=0))
        if len(shares) > 1:
            axes.fill_between(result.steps, *band_of(shares), alpha=0.2)
    axes.legend(axes.lines, names, frameon=False)
    axes.set_ylim(0, 1)
    axes.set_xlim(left=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    save_figure(figure, path)
