"""The results of `snake eval`: every agent on every board, and what each student is told."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Self

from snake_agents.evaluation.csv_files import write_csv
from snake_agents.evaluation.ranking import Ranking, rank_on_boards, standing
from snake_agents.evaluation.report import Report
from snake_agents.marking.review import Review, joined, play_and_review
from snake_agents.sources.built_in import BuiltInSource
from snake_agents.sources.source import AgentSource
from snake_agents.sources.submissions.source import SubmissionSource
from snake_agents.support.options import Options


@dataclass(frozen=True)
class Marks:
    """The built-in agents are the baselines, and every other agent counts as a student's."""

    sources: dict[str, AgentSource]
    #: One for each board.
    rankings: list[Ranking]

    @classmethod
    def play(
        cls,
        sources: Sequence[AgentSource],
        boards: Sequence[Options],
        episodes: int,
        seed: int,
        workers: int | None = 1,
        ray: str | None = None,
        move_timeout: float | None = None,
        with_replays: bool = False,
    ) -> Self:
        """Advice comes from the first board."""
        play = functools.partial(play_and_review, with_replay=with_replays)
        plays = [
            (options, functools.partial(play, with_advice=not place))
            for place, options in enumerate(boards)
        ]
        rankings = rank_on_boards(sources, episodes, seed, plays, workers, ray, move_timeout)
        return cls({source.name: source for source in sources}, rankings)

    @functools.cached_property
    def agents(self) -> list[str]:
        """Best first, by the mean of their scores on the boards."""

        def key(name: str) -> list[float]:
            return list(map(fmean, zip(*map(standing, self.reports(name)), strict=True)))

        return sorted(self.rankings[0].reports, key=key)

    @property
    def baselines(self) -> list[str]:
        return [name for name in self.agents if isinstance(self.sources[name], BuiltInSource)]

    @property
    def students(self) -> list[str]:
        return students_among(list(self.sources.values()))

    @property
    def boards(self) -> list[str]:
        """For each board, its options that are not the game's defaults."""
        return [ranking.board.partition(", ")[2] or "default" for ranking in self.rankings]

    def reports(self, name: str) -> list[Report]:
        return [ranking.reports[name] for ranking in self.rankings]

    def reviews(self, name: str) -> list[Review]:
        return [joined(ranking.extras[name], ranking.reports[name]) for ranking in self.rankings]

    def mean_score(self, name: str) -> float:
        return fmean(report.mean_score for report in self.reports(name))

    def beaten(self, name: str, ranking: Ranking) -> list[str]:
        """The baselines over which its lead, in paired episodes, has a 95% interval above 0."""
        gaps = {
            other: ranking.reports[name].gap_to(ranking.reports[other]) for other in self.baselines
        }
        return [other for other, gap in gaps.items() if gap.is_real and gap.mean > 0]

    def first_failed(self, name: str) -> Report | None:
        """Its report from the first board on which it failed."""
        return next((report for report in self.reports(name) if report.failure), None)

    def file_of(self, name: str) -> str:
        """Which of a student's files was played."""
        source = self.sources[name]
        if isinstance(source, SubmissionSource):
            return source.work.agent if source.work else ""
        return source.path.name if source.path else ""

    def advice(self, name: str) -> list[str]:
        source, found = self.sources[name], self.reviews(name)[0].advice
        work = source.work if isinstance(source, SubmissionSource) else None
        return [*(work.script.left_out if work and work.script else ()), *filter(None, [found])]

    def as_data(self) -> list[dict[str, Any]]:
        """For each board."""
        boards = [ranking.as_data() for ranking in self.rankings]
        for row in (row for board in boards for row in board["agents"]):
            row["advice"] = self.advice(row["agent"])
        return boards

    def write_csv(self, path: Path) -> None:
        """A row for each student, by name."""
        columns = [f"{what} ({board})" for board in self.boards for what in ("score", "beats")]
        header = ("name", *columns, "mean score", "file", "failure", "advice")
        write_csv(path, header, map(tuple, map(self._cells, self.students)))

    def _cells(self, name: str) -> Iterator[object]:
        yield name
        for ranking in self.rankings:
            yield round(ranking.reports[name].mean_score, 4)
            yield "; ".join(self.beaten(name, ranking))
        failed = self.first_failed(name)
        yield from (round(self.mean_score(name), 4), self.file_of(name))
        yield from (str(failed.failure) if failed else "", " ".join(self.advice(name)))


def students_among(sources: Sequence[AgentSource]) -> list[str]:
    """In the order of their names."""
    names = {source.name for source in sources if not isinstance(source, BuiltInSource)}
    return sorted(names, key=lambda name: (name.casefold(), name))
