import cProfile
import itertools
import math
from collections import Counter

import numpy as np
import pytest

from snake_agents.evaluation.tournaments.ratings import rate
from snake_agents.evaluation.tournaments.records import Result
from snake_agents.evaluation.tournaments.results import Tournament, standings_of
from snake_agents.evaluation.tournaments.schedule import draw_tables, fixtures
from snake_agents.play.failures import Failure

NAMES = [f"{it:02}" for it in range(31)]


@pytest.mark.parametrize("seats", [2, 3, 4, 8])
@pytest.mark.parametrize("count", [2, 3, 4, 6, 7, 30])
def test_everyone_meets_everyone_and_has_each_seat_equally_often(count, seats):
    names = NAMES[:count]
    tables = draw_tables(names, seats)
    assert tables == draw_tables(names[::-1], seats)
    met = {pair for table in tables for pair in itertools.permutations(table, 2)}
    assert met >= set(itertools.permutations(names, 2))
    taken = Counter(
        (name, seat, episode)
        for table, episode in fixtures(tables, 2)
        for seat, name in enumerate(table)
    )
    for name in names:
        assert len({taken[name, seat, episode] for seat in range(seats) for episode in (0, 1)}) == 1


def test_thirty_need_few_tables_and_one_more_only_adds_its_own():
    tables = draw_tables(NAMES[:30], 4)
    counts = Counter(itertools.chain(*tables)).values()
    assert len(tables) < 100 and max(counts) - min(counts) <= 3
    more = draw_tables(NAMES, 4, tables)
    assert more[: len(tables)] == tables
    assert [NAMES[30] in it for it in more[len(tables) :]] == [True] * 10
    assert draw_tables(NAMES[:30], 4, more) == tables


def test_the_tables_are_those_that_earlier_releases_drew():
    tables = ["".join(table) for table in draw_tables("abcdefghi", 4)]
    assert " ".join(tables) == "abcd efgh abei cdfi abgh cdgh cdef fghi abef"


def test_work_grows_with_the_pairs_of_entrants():
    def calls_for(count):
        names, calls = [f"{number:02}" for number in range(count)], []

        def counted(function, *arguments):
            with cProfile.Profile() as profile:
                result = function(*arguments)
            calls.append(sum(entry.callcount for entry in profile.getstats()))
            return result

        seatings = fixtures(counted(draw_tables, names, 4), 2)
        games = [Result(*fixture, [3, 1, 2, 0], [None] * 4, 9) for fixture in seatings]
        table = counted(standings_of, names, games, {}, 2, 4)
        result = Tournament("", {}, "", 0, 2, *table, games, 0)
        counted(repr, result)
        counted(result._repr_html_)
        return np.array(calls)

    calls_for(8)  # imports
    assert (calls_for(48) < 13 * calls_for(16)).all()  # 9 times the pairs; a cube gives 27


def test_three_wins_in_four_are_191_points():
    points = np.array([[[0, 3000], [1000, 0]]] * 2, float)
    one, other = rate(points, np.ones(2, bool)).ratings
    assert (one - other, one + other) == pytest.approx((400 * math.log10(3), 3000), rel=1e-3)


def test_games_that_go_alike_on_a_seed_count_as_one():
    once = np.array([[[0, 1], [0, 0]]] * 6 + [[[0, 0], [1, 0]]] * 4, float)
    margins = [rate(copies * once, np.ones(2, bool)).margins[0] for copies in (1, 100)]
    assert margins[1] > 0.8 * margins[0]


def simulated(strengths, seats, seeds, rng):
    """Plackett-Luce games, half of which share their luck with others on the same seed."""
    names, games = NAMES[: len(strengths)], []
    form = rng.gumbel(size=(seeds, len(names)))
    for seating, episode in fixtures(draw_tables(names, seats), seeds):
        places = [int(it) for it in seating]
        luck = form[episode, places] if rng.random() < 0.5 else rng.gumbel(size=seats)
        games.append(Result(seating, episode, list(strengths[places] + luck), [None] * seats, 1))
    return standings_of(names, games, {}, seeds, seats)[0]


@pytest.mark.parametrize("seats", [2, 4])
def test_the_intervals_hold_the_true_ratings(seats):
    rng, strengths, held = np.random.default_rng(0), np.linspace(-1, 1, 5), []
    for _ in range(60):
        for it in simulated(strengths, seats, 8, rng):
            true = 1500 + 400 / math.log(10) * strengths[int(it.agent)]
            held.append(it.interval[0] < true < it.interval[1])
    assert 0.92 < np.mean(held) < 1


def test_the_unbeaten_and_the_broken_have_finite_ratings_in_order():
    failure = Failure("error", "no")
    games = [
        Result(("best", "fails", "worst"), episode, [5, 9, 0], [None, failure, None], 1)
        for episode in [0, 1, 2] * 50
    ]
    table, shares = standings_of(
        ["absent", "best", "fails", "worst"], games, {"absent": failure}, 3, 3
    )
    assert [it.agent for it in table] == ["best", "worst", "fails", "absent"]
    assert np.isfinite([it.interval for it in table]).all()
    assert (np.diff([it.rating for it in table]) < 0).all()
    assert shares[0, 1:3].tolist() == [1, 1] and table[2].causes == {"error": 150}
