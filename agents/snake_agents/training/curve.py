"""The picture of a learning curve."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from snake_agents.training.coach import Point


def save_curve(curve: list[Point], title: str, path: Path) -> None:
    figure = Figure(figsize=(6.4, 3.6), dpi=150, layout="constrained")
    axes = figure.subplots()
    axes.plot([point.steps for point in curve], [point.score for point in curve], ".-", ms=3)
    axes.set(title=title, xlabel="steps", ylabel="mean score while training")
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)
