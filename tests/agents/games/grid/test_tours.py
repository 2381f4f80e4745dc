"""The filler among walls."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import snake_agents
from snake_agents import evaluate
from snake_env.compiler.jit import bounds_checked
from snake_env.grid.level import shipped_levels
from tests.helpers import GRID, started

LIVES = {"won", "starved"}


@pytest.mark.parametrize(
    ("options", "gain"),
    [
        ({"walls": 12, "food": 3}, 2),
        ({"walls": 12}, 5),
        ({"size": (9, 13), "walls": 10, "wrap": True, "actions": "absolute"}, 2),
        *(({"size": 10, "layout": name}, 1) for name in ("maze", "rooms", "blocks")),
    ],
    ids=str,
)
def test_it_outscores_safe_and_never_collides(options, gain):
    filler, safe = (evaluate(name, GRID, 20, **options) for name in ("filler", "safe"))
    assert set(filler.causes) <= LIVES
    assert np.median(filler.scores - safe.scores) >= gain


@pytest.mark.parametrize("level", shipped_levels())
def test_it_is_as_good_as_safe_on_each_shipped_level(level):
    filler, safe = (evaluate(name, GRID, 5, level=level) for name in ("filler", "safe"))
    assert set(filler.causes) <= LIVES and filler.mean_score >= safe.mean_score


def test_it_grows_as_long_as_the_longest_cycle_though_food_falls_off_it():
    """The walls leave 18 cells of one colour and 16 of the other; a cycle has as many of each."""
    level = "......\n......\n..#...\n......\n....#.\n......"
    assert np.median(evaluate("filler", GRID, 20, level=level).scores) == 32 - 3


@given(
    size=st.tuples(st.integers(5, 8), st.integers(5, 8)),
    walls=st.integers(1, 5),
    food=st.sampled_from([1, 3, 50]),
    start_length=st.sampled_from([1, 2, 3, 9]),
    wrap=st.booleans(),
    grow=st.booleans(),
    patience=st.sampled_from(["auto", 10]),
    actions=st.sampled_from(["relative", "absolute"]),
)
def test_it_collides_only_where_safe_does(**options):
    filler, safe = (evaluate(it, GRID, 2, obs="tabular", **options) for it in ("filler", "safe"))
    for ours, theirs in zip(filler.causes, safe.causes, strict=True):
        assert ours in LIVES or theirs not in LIVES


def test_with_little_patience_it_leaves_the_cycle_for_a_short_way():
    filler, safe = (evaluate(it, GRID, 20, walls=12, patience=40) for it in ("filler", "safe"))
    assert filler.mean_score > 0.9 * safe.mean_score


def test_it_does_not_circle_for_ever_where_it_cannot_starve():
    assert "time" not in evaluate("filler", "walls", 5, patience=None).causes


def test_it_recovers_from_moves_that_it_did_not_plan():
    env = started(size=8, walls=4, food=3)
    filler, safe = (snake_agents.make(name, env) for name in ("filler", "safe"))
    scores = []
    for seed in range(5):
        observation, steps = env.reset(seed=seed)[0], 0
        while not env.board.cause:
            planned, other = (agent.predict(observation)[0] for agent in (filler, safe))
            steps += 1
            observation = env.step(other if steps % 20 == 0 else planned)[0]
        assert env.board.cause in LIVES
        scores.append(env.board.score)
    assert np.mean(scores) > 45


def test_a_board_plays_alike_alone_in_a_batch_and_when_asked_twice():
    options = {"size": 7, "walls": 4, "obs": "tabular"}
    env, envs = gym.make(GRID, **options), gym.make_vec(GRID, 6, threads=2, **options)
    alone, together = snake_agents.make("filler", env), snake_agents.make("filler", envs)
    observation, observations = env.reset(seed=5)[0], envs.reset(seed=0)[0]
    while not env.unwrapped.board.cause:
        action, actions = alone.predict(observation)[0], together.predict(observations)[0]
        assert action == actions[5] == alone.predict(observation)[0]
        observation, observations = env.step(action)[0], envs.step(actions)[0]


def test_a_batch_that_is_played_a_few_boards_a_call_gets_the_same_moves():
    envs = gym.make_vec(GRID, 11, threads=2, walls=12, start_length=30, obs="tabular")
    whole, in_parts = (snake_agents.make("filler", envs) for _ in range(2))
    in_parts.boards_a_call, observations = 2, envs.reset(seed=0)[0]
    for _ in range(30):
        actions = whole.predict(observations)[0]
        assert (in_parts.predict(observations)[0] == actions).all()
        observations = envs.step(actions)[0]


@pytest.mark.parametrize(
    "options",
    [
        {"size": 7, "walls": 5, "food": 40},
        {"size": 7, "walls": 4, "wrap": True, "start_length": 1, "actions": "absolute"},
        {"size": 6, "walls": 3, "patience": None, "sticky": 0.01},
        {"size": (5, 65), "walls": 20, "start_length": 200, "food": 30},
        {"level": [">>H.....", "..#.\n>>H.", "......\n>>H#..\n......"], "wrap": True},
        {"level": ["maze", "cross"]},
    ],
    ids=str,
)
def test_whole_games_keep_within_the_arrays(options):
    with bounds_checked():
        assert evaluate("filler", GRID, 6, obs="tabular", **options).mean_score > 0


def test_it_plans_for_walls_that_come_with_a_reset():
    scores = []
    for env in (started(size=4), started(size=4, walls=1)):
        agent = snake_agents.make("filler", env)
        agent.predict(env.reset(seed=0)[0])
        observation, _ = env.reset(seed=0, options={"level": "hourglass"})
        while not env.board.cause:
            observation = env.step(agent.predict(observation)[0])[0]
        scores.append(env.board.score)
    assert scores[0] == scores[1] > 88


def test_it_finds_the_way_round_an_island_that_leaves_no_holes():
    assert evaluate("filler", GRID, 15, level="cross").win_rate > 0.9


def test_an_open_board_needs_none_of_its_code_for_walls():
    env = started(size=6)
    agent, (observation, _) = snake_agents.make("filler", env), env.reset(seed=0)
    while not env.board.cause:
        observation = env.step(agent.predict(observation)[0])[0]
    assert env.board.cause == "won" and "touring_action" not in agent._fallback_kernels
