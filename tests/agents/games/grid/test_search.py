import numpy as np
import pytest

import snake_agents
from tests.grid.referee import Referee
from tests.helpers import FORWARD, LEFT, RIGHT, careful_action, started

SHORTEST = [
    ("bfs", {}),
    ("astar", {}),
    ("astar", {"heuristic": "euclidean"}),
    ("astar", {"heuristic": "manhattan+euclidean"}),
]
OTHERS = [
    ("dfs", {}),
    ("astar", {"heuristic": "direction"}),
    ("astar", {"heuristic": ("direction", "euclidean")}),
]
# The head is shut in with six free cells, and must use them up until the tail opens a way.
COIL = """
    >>>>v.
    ^..H<.
    ^...#.
    ^.###*
    ^#....
"""


def steps_to_eat(env, agent, state):
    observation = env.set_state(state)
    for steps in range(1, 500):
        observation, _, terminated, _, info = env.step(agent.predict(observation)[0])
        if info["ate"] or terminated:
            return steps if info["ate"] else None
    return None


@pytest.mark.parametrize(
    "options",
    [
        {"size": 5, "start_length": 12},
        {"size": 6, "walls": 6, "food": 2, "start_length": 9},
        {"size": (3, 6), "wrap": True, "start_length": 9},
        {"size": (2, 5), "wrap": True, "start_length": 2, "grow": False},
        {"size": 5, "walls": 5, "start_length": 1, "grow": False},
        {"size": 4, "start_length": 1, "grow": False, "actions": "absolute"},
        {"size": 5, "start_length": 8, "patience": 6},
    ],
)
def test_paths_match_brute_force(options):
    env, rng = started(**options), np.random.default_rng(0)
    agents = [snake_agents.make(name, env, budget=100_000, **it) for name, it in SHORTEST + OTHERS]
    for _ in range(80):
        for _ in range(3):
            if env.step(careful_action(env, rng))[2]:
                env.reset()
        referee, state = Referee(env.board, options), env.get_state()
        referee.hunger = env.board.hunger
        shortest = referee.shortest_meal()
        steps = [steps_to_eat(env, agent, state) for agent in agents]
        assert steps[: len(SHORTEST)] == [shortest] * len(SHORTEST)
        assert [it is None for it in steps] == [shortest is None] * len(agents)
        env.set_state(state)


@pytest.mark.parametrize(("name", "options"), SHORTEST)
def test_a_boxed_in_snake_coils_until_a_way_opens(name, options):
    env = started(COIL)
    shortest = Referee(env.board, {}).shortest_meal()
    assert shortest > 8
    assert steps_to_eat(env, snake_agents.make(name, env, **options), env.get_state()) == shortest


def test_with_no_path_it_plays_the_move_that_survives_longest():
    env = started("##.#*\n>>H.#\n##.##\n##.##\n##.##")
    assert snake_agents.make("astar", env).predict(env.reset()[0])[0] == RIGHT


def test_the_budget_bounds_the_nodes_and_is_reported():
    counts = snake_agents.evaluate("bfs:budget=9", "grid", 5).counts
    assert (counts["nodes"] <= 9 * counts["searches"]).all()
    assert counts["ran_out"].all()


def test_a_plan_is_kept_until_the_snake_is_steered_off_it():
    env = started("......\n>H...*\n......")
    agent = snake_agents.make("astar", env)
    observation, searches = env.reset()[0], []
    for action in (FORWARD, FORWARD, LEFT, RIGHT):
        agent.predict(observation)
        searches.append(agent.counts()["searches"][0])
        observation = env.step(action)[0]
    assert searches == [1, 1, 1, 2]


def test_dfs_finds_long_paths_and_bfs_expands_the_most():
    means = {}
    for name in ("dfs", "bfs", "astar"):
        counts = snake_agents.evaluate(name, "grid", 10, grow=False).summary()["counts"]
        means[name] = counts["nodes"] / counts["paths"], counts["path_steps"] / counts["paths"]
    assert means["astar"][0] < means["dfs"][0] < means["bfs"][0]
    assert means["dfs"][1] > 2 * means["bfs"][1]


@pytest.mark.parametrize("options", [{"heuristic": "taxi"}, {"heuristic": "a+b+c"}, {"budget": 0}])
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        snake_agents.make("astar", started(), **options)
