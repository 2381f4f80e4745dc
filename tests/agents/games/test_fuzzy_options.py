import math

import gymnasium as gym
import numpy as np
import pytest

import snake_agents
from snake_agents import evaluate
from snake_agents.profiles.registry import agent_options
from snake_env.engine.registry import find_id
from tests.helpers import AGENTS, ARENA, GRID, started

#: For each agent, a game in which all its options matter.
GAMES = {
    ("grid", "fuzzy"): {"size": 7, "food": 3, "walls": 4},
    ("arena", "fuzzy"): {"size": 300, "max_steps": 300},
    ("arena", "forager"): {"size": 400, "max_steps": 300},
    ("arena", "hunter"): {"max_steps": 100},
    ("pursuit", "fuzzy"): {"mice": 12, "max_steps": 400},
    ("pursuit", "rival"): {"mice": 12, "max_steps": 400},
}


def play(game, name, **options):
    """A hash of the moves of an agent on a few boards."""
    envs = gym.make_vec(find_id(game), 24, **GAMES[game, name])
    agent, observations = snake_agents.make(name, envs, **options), envs.reset(seed=0)[0]
    moves = []
    for _ in range(250):
        moves.append(agent.predict(observations)[0])
        observations = envs.step(moves[-1])[0]
    return hash(np.array(moves).tobytes())


def changed(option, default):
    if option.endswith("_bounds"):
        return default[::-1]
    if option.endswith("_weight"):
        return 0 if default > 0.2 else 1
    return -1 if option in ("distance", "angle", "time") else (default or 1) / 10


@pytest.mark.parametrize(("game", "name"), GAMES)
def test_every_option_changes_the_play_but_not_at_its_default(game, name):
    defaults, usual = agent_options(AGENTS[game][name]), play(game, name)
    assert play(game, name, **defaults) == usual
    # The degrees of a trap count only for a snake that is rash enough to enter one.
    base = {"trap_weight": 0.1, "cramped_weight": 0.7} if game == "grid" else {}
    usual = play(game, name, **base)
    for option, default in (defaults | base).items():
        assert play(game, name, **base | {option: changed(option, default)}) != usual, option


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("trap_weight", 1.5),
        ("trap_weight", "high"),
        ("course_bounds", 90),
        ("course_bounds", (5, 5)),
        ("course_bounds", (0, math.nan)),
        ("course_bounds", (1, 2, 3)),
        ("reach", 0),
        ("angle", math.inf),
        ("trap", 1),
    ],
)
def test_a_bad_option_is_named(option, value):
    with pytest.raises((TypeError, ValueError), match=option):
        snake_agents.make("fuzzy", started(), **{option: value})


def test_the_defaults_play_as_they_always_have():
    reports = evaluate("fuzzy", GRID, 100), evaluate("fuzzy", ARENA, 100)
    assert [report.steps.sum() for report in reports] == [575_914, 50_469]


def test_the_arenas_fuzzy_plays_as_the_built_in_opponent_does():
    def returns(opponents):
        return evaluate("counting", ARENA, 20, opponents=opponents).steps.tolist()

    assert returns("fuzzy") == returns("fuzzy:wall_bounds=1,0") != returns("fuzzy:wall_bounds=.5,0")


def test_the_grids_fuzzy_owes_its_lead_to_its_tail():
    careless = "fuzzy:trap_weight=0,cramped_weight=0,rim_weight=0"
    assert evaluate(careless, GRID, 20).mean_score < 0.7 * evaluate("fuzzy", GRID, 20).mean_score


def test_the_forager_eats():
    assert evaluate("forager", ARENA, 200, seed=1).mean_score >= 18


def test_the_forager_copes_with_no_pellet_and_no_rival():
    assert evaluate("forager", ARENA, 5, snakes=1, food=0).steps.tolist() == [1000] * 5


def test_thoughts_show_each_moves_threats():
    env = started("..#..\n>>H.*\n.....")
    agent = snake_agents.make("fuzzy", env, course_weight=0.4)
    agent.predict(env.reset()[0])
    forward, left, right = agent.draw_thoughts(env.batch.game.draw(env.board))
    assert (forward.title, set(forward.values.values())) == ("Threats: forward", {0})
    assert set(left.values.values()) == {1}
    assert right.values == {"trap": 0, "lost room": 0, "off course": 0.2}
