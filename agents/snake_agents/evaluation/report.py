"""The result of an evaluation."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit


def interval_of(samples: np.ndarray) -> tuple[float, float] | None:
    """Student's 95% interval for the mean. One sample has none."""
    if len(samples) < 2:
        return None
    margin = stdtrit(len(samples) - 1, 0.975) * samples.std(ddof=1) / np.sqrt(len(samples))
    return float(samples.mean() - margin), float(samples.mean() + margin)


@dataclass(frozen=True, eq=False)
class Report:
    """Each array has one entry for each episode."""

    scores: np.ndarray
    steps: np.ndarray
    returns: np.ndarray
    wins: np.ndarray
    causes: np.ndarray
    #: What the agent itself counted, such as the nodes of a search.
    counts: dict[str, np.ndarray]
    #: The time spent in `predict`, over the number of moves.
    seconds_per_move: float
    #: Whether the agent learned as it played, each episode from the same weights.
    learns: bool = False

    @property
    def mean_score(self) -> float:
        return float(self.scores.mean())

    @property
    def interval(self) -> tuple[float, float] | None:
        """Student's 95% interval for the mean score. One episode has none."""
        return interval_of(self.scores)

    @property
    def win_rate(self) -> float:
        return float(self.wins.mean())

    def summary(self) -> dict[str, Any]:
        """The figures, as plain data."""
        return {
            "episodes": len(self.scores),
            "mean_score": self.mean_score,
            "interval": self.interval,
            "win_rate": self.win_rate,
            "mean_steps": float(self.steps.mean()),
            "mean_return": float(self.returns.mean()),
            "causes": dict(Counter(self.causes.tolist()).most_common()),
            "seconds_per_move": self.seconds_per_move,
            "learns": self.learns,
            "counts": {name: int(values.sum()) for name, values in self.counts.items()},
        }

    def __repr__(self) -> str:
        margin = "" if self.interval is None else f" ± {self.interval[1] - self.mean_score:.1f}"
        return (
            f"<Report of {len(self.scores)} episodes: score {self.mean_score:.1f}{margin}, "
            f"{self.win_rate:.0%} won, {self.steps.mean():.0f} steps>"
        )
