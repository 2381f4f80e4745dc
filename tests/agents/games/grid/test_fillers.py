import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import snake_agents
from snake_agents import evaluate
from snake_env.grid.level import shipped_levels
from tests.helpers import GRID, started

SEARCHES = ("greedy", "dfs", "bfs", "astar")


@pytest.mark.parametrize("name", ["zigzag", "safe", "filler", "filler:width=1"])
@given(
    size=st.tuples(st.integers(2, 11), st.integers(2, 11)),
    food=st.sampled_from([1, 1, 2, 5]),
    start_length=st.integers(1, 3),
    wrap=st.booleans(),
    actions=st.sampled_from(["relative", "absolute"]),
)
def test_it_fills_any_open_board(name, **options):
    assert evaluate(name, GRID, 10, obs="tabular", **options).wins.all()


@pytest.mark.parametrize("name", ["zigzag", "safe", "filler"])
@pytest.mark.parametrize("size", [8, (7, 8), (8, 7)])
@pytest.mark.parametrize("start_length", [6, 20, 55])
def test_it_fills_the_board_from_a_long_start(name, size, start_length):
    assert evaluate(name, GRID, 20, size=size, start_length=start_length).wins.all()


@pytest.mark.parametrize("level", ["pillars", "ring"])
def test_walls_in_2x2_blocks_keep_the_lanes_whole(level):
    assert evaluate("filler", GRID, 20, level=level).wins.all()


@pytest.mark.parametrize(("size", "episodes", "cell_tree"), [(10, 60, 1032), (20, 4, 11_127)])
def test_the_filler_needs_a_tenth_fewer_steps_than_the_cell_tree(size, episodes, cell_tree):
    report = evaluate("filler", GRID, episodes, size=size, start_length=1)
    assert report.wins.all() and report.steps.mean() < 0.9 * cell_tree


@pytest.mark.parametrize(
    "options", [{"walls": 12, "food": 3}, *({"level": name} for name in shipped_levels())], ids=str
)
def test_safe_never_collides_and_beats_the_searches_among_walls(options):
    report = evaluate("safe", GRID, 15, **options)
    assert set(report.causes) <= {"won", "starved"}
    assert report.mean_score > max(evaluate(it, GRID, 15, **options).mean_score for it in SEARCHES)


def test_safe_leaves_food_in_a_dead_end():
    report = evaluate("safe", GRID, 1, level=">>H..*\n...###\n...###")
    assert (report.scores[0], report.causes[0]) == (0, "starved")


def test_safe_does_not_circle_for_ever_where_it_cannot_starve():
    assert "time" not in evaluate("safe", "SnakeGridWalls-v0", 20, patience=None).causes


@pytest.mark.parametrize("name", ["safe", "filler", "zigzag"])
def test_it_wins_without_growth_and_plays_a_larger_level_given_at_reset(name):
    assert evaluate(name, GRID, 5, grow=False).wins.all()
    env = started(size=3)
    agent = snake_agents.make(name, env)
    observation, _ = env.reset(options={"level": "......\n" * 8})
    while not env.board.cause:
        observation = env.step(agent.predict(observation)[0])[0]
    assert env.board.length == 48


@pytest.mark.parametrize(
    "options", [{}, {"wrap": True}, {"actions": "absolute", "start_length": 1}]
)
def test_patrol_laps_clockwise_from_any_start(options):
    lap = [(0, 0), (0, 1), (0, 2), (0, 3), (0, 4), (1, 4), (2, 4), (3, 4)]
    lap += [(3 - row, 4 - column) for row, column in lap[1:-1]]
    env = started(size=(4, 5), grow=False, patience=None, **options)
    agent = snake_agents.make("patrol", env)
    for seed in range(60):
        observation, heads = env.reset(seed=seed)[0], []
        for _ in range(40):
            observation = env.step(agent.predict(observation)[0])[0]
            heads.append(env.board.head)
        assert (np.diff([lap.index(head) for head in heads[20:]]) % len(lap) == 1).all()
