"""What a tournament's games add up to."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from snake_agents.evaluation.csv_files import write_csv
from snake_agents.evaluation.tournaments.ratings import rate
from snake_agents.evaluation.tournaments.records import Result
from snake_agents.evaluation.tournaments.tables import cross_table, failure_notes, ratings_table
from snake_agents.play.failures import Failure
from snake_agents.play.seeds import episode_seeds
from snake_agents.support.options import Options
from snake_agents.support.tables import Part, shown_as_tables


class Standing(NamedTuple):
    """One entrant's row in a tournament's table."""

    agent: str
    rating: float
    #: 95%; None if there was only one seed.
    interval: tuple[float, float] | None
    #: Those below it by more than chance.
    beats: list[str]
    games: int
    #: Its share of the points against those that it met; None if it met none.
    share: float | None
    mean_score: float | None
    #: The games that it forfeited, by cause.
    causes: dict[str, int]
    #: Its first failure, and that game's number.
    failure: Failure | None
    failed_in: int | None
    #: Whether it got no seat, since it does not load, never makes a move, or always hangs.
    withdrawn: bool


@shown_as_tables
class Tournament(NamedTuple):
    """What `tournament` returns."""

    env_id: str
    options: Options
    board: str
    seed: int
    seeds: int
    #: Best first.
    agents: list[Standing]
    #: In that order: the share of the points that the row took from the column; NaN if none met.
    cross_table: np.ndarray
    #: By number.
    games: list[Result]
    #: How many of them this run had to play.
    played: int

    @property
    def reused(self) -> int:
        """How many games the folder already held."""
        return len(self.games) - self.played

    @property
    def title(self) -> str:
        starts = f"{self.seeds} starts" if self.seeds > 1 else "1 start"
        return f"{self.board}, {len(self.games):,} games from {starts}, seed {self.seed}"

    def tables(self) -> list[Part]:
        """The ratings, the cross table and the failures."""
        crossed = [cross_table(self)] if self.games else []
        return [ratings_table(self), *crossed, *failure_notes(self)]

    def as_data(self) -> dict[str, object]:
        agents = [standing._asdict() for standing in self.agents]
        for row in agents:
            if row["failure"]:
                row["failure"] = row["failure"]._asdict()
        shares = np.where(np.isnan(self.cross_table), np.array(None), self.cross_table).tolist()
        counts = {"games": len(self.games), "reused": self.reused}
        return self._asdict() | {"agents": agents, "cross_table": shares, **counts}

    def write_csv(self, path: Path) -> None:
        header = ("game", "episode", "seed", "seat", "agent", "score", "place", "steps", "cause")
        write_csv(path, header, self._rows())

    def _rows(self) -> Iterator[tuple[object, ...]]:
        seeds = episode_seeds(self.seed, range(self.seeds))[:, 0].tolist()
        for number, game in enumerate(self.games):
            merits = _merits(game)
            for seat, (agent, failure) in enumerate(zip(game.agents, game.failures, strict=True)):
                place = 1 + sum(merit > merits[seat] for merit in merits)
                cause = failure.cause if failure else None
                outcome = (game.standings[seat], place, game.steps, cause)
                yield number, game.episode, seeds[game.episode], seat, agent, *outcome


def _merits(game: Result) -> list[float]:
    """Each seat's score for placing. Seats that failed share the last place."""
    return [
        -np.inf if failed else score
        for score, failed in zip(game.standings, game.failures, strict=True)
    ]


def _points(names: Sequence[str], games: Sequence[Result], seeds: int) -> np.ndarray:
    """`points[seed, i, j]`: 1 for each game that i finished above j, and a half for a tie."""
    index = {name: place for place, name in enumerate(names)}
    points = np.zeros((seeds, len(names), len(names)))
    for game in games:
        seats = zip(game.agents, _merits(game), strict=True)
        for (one, merit), (other, other_merit) in itertools.permutations(seats, 2):
            if one != other and merit >= other_merit:
                points[game.episode, index[one], index[other]] += 1 if merit > other_merit else 0.5
    return points


def standings_of(
    names: Sequence[str],
    games: Sequence[Result],
    withdrawn: Mapping[str, Failure],
    seeds: int,
    seats: int,
) -> tuple[list[Standing], np.ndarray]:
    """The entrants, best first, and their cross table."""
    names = sorted(names)
    points, is_out = _points(names, games, seeds), np.array([name in withdrawn for name in names])
    shares = _shares(points.sum(axis=(0, 2)), points.sum(axis=(0, 1)))
    forfeited = seats * np.outer(~is_out, is_out)  # as if each had beaten it at one table
    # The pairs within one game are correlated. This weight gives them a duel's variance.
    weighted = (points + forfeited) * 3 / (seats + 1)
    ratings, margins, gap_margins = rate(weighted, is_out if is_out.all() else ~is_out)
    # With few seeds, the prior could lift a withdrawn agent over one that lost every game.
    ratings[is_out] = ratings[is_out].clip(max=ratings[~is_out].min(initial=np.inf) - 1)
    order = sorted(range(len(names)), key=lambda place: -round(ratings[place], 3))
    leads = np.subtract.outer(ratings, ratings) > (np.inf if gap_margins is None else gap_margins)
    seatings: dict[str, list[tuple[int, int]]] = {name: [] for name in names}
    for number, game in enumerate(games):
        for seat, name in enumerate(game.agents):
            seatings[name].append((number, seat))

    def standing(index: int) -> Standing:
        name, rating = names[index], float(ratings[index])
        scores = [games[number].standings[seat] for number, seat in seatings[name]]
        failed = {
            number: failure
            for number, seat in seatings[name]
            if (failure := games[number].failures[seat])
        }
        first = min(failed, default=None)
        causes = Counter(failure.cause for failure in failed.values())
        margin = None if margins is None else float(margins[index])
        return Standing(
            agent=name,
            rating=rating,
            interval=None if margin is None else (rating - margin, rating + margin),
            beats=[names[other] for other in order if leads[index, other]],
            games=len({number for number, _ in seatings[name]}),
            share=float(shares[index]) if scores else None,
            mean_score=fmean(scores) if scores else None,
            causes={withdrawn[name].cause: seeds} if name in withdrawn else dict(causes),
            failure=withdrawn.get(name) if first is None else failed[first],
            failed_in=first,
            withdrawn=name in withdrawn,
        )

    total = points.sum(axis=0)[np.ix_(order, order)]
    return list(map(standing, order)), _shares(total, total.T)


def _shares(taken: np.ndarray, given: np.ndarray) -> np.ndarray:
    return np.divide(
        taken, taken + given, out=np.full(taken.shape, np.nan), where=taken + given > 0
    )
