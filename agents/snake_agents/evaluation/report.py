"""The result of an evaluation."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from snake_agents.evaluation.report_tables import failure_notes, ranking_table
from snake_agents.play.failures import Failure
from snake_agents.support.tables import Part, shown_as_tables
from snake_env.support.checks import BadValue

_BY_EPISODE = ("scores", "steps", "returns", "wins", "causes", "seeds")


def band_of(samples: np.ndarray) -> np.ndarray:
    """The two ends of Student's 95% interval for the mean of each column."""
    margin = stdtrit(len(samples) - 1, 0.975) * samples.std(0, ddof=1) / np.sqrt(len(samples))
    return np.array([samples.mean(0) - margin, samples.mean(0) + margin])


def interval_of(samples: np.ndarray) -> tuple[float, float] | None:
    """Student's 95% interval for the mean. One sample has none."""
    return tuple(band_of(samples).tolist()) if len(samples) > 1 else None


class Gap(NamedTuple):
    """One agent's score less another's, episode by episode."""

    mean: float
    #: Student's 95% interval for the mean.
    interval: tuple[float, float] | None

    @property
    def is_real(self) -> bool:
        """Whether the interval leaves out 0, so that luck is unlikely to explain the gap."""
        return self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]


@shown_as_tables
@dataclass(frozen=True, eq=False)
class Report:
    """How one agent did, as `evaluate` returns it. Each array has one entry for each episode."""

    #: What the game counts, such as the food eaten.
    scores: np.ndarray
    #: The moves made.
    steps: np.ndarray
    #: The sum of the rewards.
    returns: np.ndarray
    #: Whether the agent won.
    wins: np.ndarray
    #: Why the episode ended, such as "wall" or "won".
    causes: np.ndarray
    #: What `env.reset(seed=...)` takes to repeat the episode.
    seeds: np.ndarray
    #: What the agent itself counted, such as the nodes of a search.
    counts: dict[str, np.ndarray]
    #: The time spent in the agent, over the number of moves.
    seconds_per_move: float
    #: Whether the agent learned as it played, each episode from the same weights.
    learns: bool = False
    #: The game that was played, with the options that differ from its defaults.
    board: str = ""
    #: The `obs` and `actions` of the agent's own, where they differ from the game's.
    agent_options: dict[str, str] = dataclasses.field(default_factory=dict)
    #: Under a guard, the first error, illegal move or timeout.
    failure: Failure | None = None
    #: The last episodes, which count as 0 because the agent did not load or was given up.
    unplayed: int = 0
    #: The agent's name in the report's table.
    agent: str = "agent"
    #: Whether a policy sampled its moves. None if neither the caller nor its training chose.
    sampled: bool | None = None

    @property
    def mean_score(self) -> float:
        """The mean of `scores`."""
        return float(self.scores.mean())

    @property
    def interval(self) -> tuple[float, float] | None:
        """Student's 95% interval for the mean score. One episode has none."""
        return interval_of(self.scores)

    @property
    def win_rate(self) -> float:
        """The share of the episodes that it won, from 0 to 1."""
        return float(self.wins.mean())

    @property
    def worst(self) -> int:
        """The episode with the lowest score, of those played; among equals, the shortest."""
        played = max(len(self.scores) - self.unplayed, 1)
        return int(np.lexsort((self.steps[:played], self.scores[:played]))[0])

    def gap_to(self, other: "Report") -> Gap:
        """This agent's lead over another that played the same episodes.

        Pairing the episodes takes out the luck of the start, which both agents shared.
        """
        if not np.array_equal(self.seeds, other.seeds):
            raise BadValue("only reports of the same episodes and seed can be paired")
        differences = self.scores - other.scores
        return Gap(float(differences.mean()), interval_of(differences))

    def summary(self) -> dict[str, Any]:
        """The figures, as plain data."""
        return {
            "board": self.board,
            "agent_options": self.agent_options,
            "episodes": len(self.scores),
            "mean_score": self.mean_score,
            "interval": self.interval,
            "win_rate": self.win_rate,
            "mean_steps": float(self.steps.mean()),
            "mean_return": float(self.returns.mean()),
            "causes": dict(Counter(self.causes.tolist()).most_common()),
            "worst_episode": self.worst,
            "seconds_per_move": self.seconds_per_move,
            "learns": self.learns,
            "sampled": self.sampled,
            "counts": {name: int(values.sum()) for name, values in self.counts.items()},
            "failure": self.failure._asdict() if self.failure else None,
            "unplayed": self.unplayed,
        }

    def tables(self) -> list[Part]:
        """Its row, as in a ranking, and its first failure."""
        title, reports = f"{self.board}, {len(self.scores)} episodes", {self.agent: self}
        return [ranking_table(title, reports), *failure_notes(reports)]


def join_reports(parts: Sequence[Report]) -> Report:
    """Join one agent's reports in order. Those after it was given up count as unplayed."""
    parts = list(parts)
    last = next((place for place, part in enumerate(parts) if part.unplayed), len(parts))
    parts[last + 1 :] = [_as_unplayed(part, parts[last].causes[-1]) for part in parts[last + 1 :]]
    arrays: Any = {
        name: np.concatenate([getattr(part, name) for part in parts]) for name in _BY_EPISODE
    }
    counted = [name for name in parts[0].counts if all(name in part.counts for part in parts)]
    seconds = sum(part.seconds_per_move * part.steps.sum() for part in parts)
    return Report(
        **arrays,
        counts={name: np.concatenate([part.counts[name] for part in parts]) for name in counted},
        seconds_per_move=float(seconds / max(arrays["steps"].sum(), 1)),
        learns=parts[0].learns,
        sampled=parts[0].sampled,
        board=parts[0].board,
        agent_options=parts[0].agent_options,
        failure=next((part.failure for part in parts if part.failure), None),
        unplayed=sum(part.unplayed for part in parts),
    )


def _as_unplayed(report: Report, cause: str) -> Report:
    zeros: Any = {name: np.zeros_like(getattr(report, name)) for name in _BY_EPISODE[:4]}
    count = len(report.scores)
    return dataclasses.replace(report, **zeros, causes=np.full(count, cause), unplayed=count)
