import pytest

import snake_agents
from snake_agents import evaluate
from snake_agents.fuzzy import Chooser, appeal, choose, least_danger, membership
from tests.helpers import started

FORWARD, LEFT, RIGHT = range(3)


@pytest.mark.parametrize(
    ("left", "right", "forward", "expected"),
    [
        ((0.5, 0.33, 0, 0), (0, 0, 0.5, 1), (1, 1, 0, 0), (LEFT, 0.5)),
        ((1, 0.75, 0, 0), (0, 0, 0, 0), (1, 0.75, 0, 0), (RIGHT, 0)),
        ((1, 0.75, 0, 0), (0, 0, 1, 0), (1, 0.75, 0, 0), (FORWARD, 1)),
    ],
)
def test_min_max(left, right, forward, expected):
    assert least_danger((forward, left, right)) == expected


def test_membership_is_a_clamped_line():
    assert [membership(it, 10, 2) for it in (12, 8, 0)] == [0, 0.25, 1]


def test_appeal_is_the_weighted_sum():
    assert appeal(Chooser(1, 2, 4), 87.5, -45, 1) == 0.5 + 2 * 0.5 + 4 * 0.25


@pytest.mark.parametrize(
    ("chooser", "chased", "expected"),
    [
        (Chooser(), -1, 1),
        (Chooser(7, 7, 7), -1, 1),
        (Chooser(1, 0, 0), 1, 2),
        (Chooser(-1, 0, 0), -1, 1),
        (Chooser(0, 0, 1), -1, 2),
        (Chooser(0, 0, 1), 1, 1),
        (Chooser(0, 0, 1, max_time=2), 1, 2),
        (Chooser(1, 0, 0, max_angle=90), -1, 1),
        (Chooser(reach=5), -1, -1),
    ],
)
def test_choose(chooser, chased, expected):
    assert choose(chooser, [200, 100, 20], [0, 10, 120], chased, time=3) == expected


@pytest.mark.parametrize("game", ["grid", "walls"])
def test_the_grids_fuzzy_agent_never_collides_and_outscores_astar(game):
    report = evaluate("fuzzy", game, 30)
    assert set(report.causes) <= {"won", "starved"}
    assert report.mean_score > 2 * evaluate("astar", game, 30).mean_score


def test_the_grids_fuzzy_agent_takes_the_larger_room_when_it_cannot_reach_its_tail():
    env = started("*#...\n.H...\n#^###\n.^<<.")
    assert snake_agents.make("fuzzy", env).predict(env.reset(seed=0)[0])[0] == RIGHT


def test_the_grids_fuzzy_agent_coils_along_the_rim_when_it_is_shut_in():
    assert evaluate("fuzzy", "grid", 3, level="pocket").scores.min() > 20
