import pickle

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

import snake_agents
from snake_agents import evaluate, match, train
from tests.arena.helpers import staged
from tests.helpers import AGENTS, ARENA

LARGE = {"size": 1900, "snakes": 40, "food": 80}


def fly(name, pose, steps):
    env, observations = staged(pose)
    agent, actions = snake_agents.make(name, env, seat=0), []
    for _ in range(steps):
        actions.append(agent.predict(observations["snake_0"])[0])
        observations, _, _, _, infos = env.step({"snake_0": actions[-1]})
        assert "cause" not in infos["snake_0"]
    return actions


@pytest.mark.parametrize("name", ["fuzzy", "counting"])
def test_it_does_not_spin_in_open_space(name):
    assert fly(name, (200, 300, 0), 60) == [0] * 60


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_fuzzy_turns_away_from_a_square_on_wall(degrees):
    assert any(fly("fuzzy", (300, 300, degrees), 120))


@pytest.mark.parametrize("name", AGENTS["arena"])
def test_results_do_not_depend_on_batches(name):
    options = {"max_steps": 150, "opponents": "random", "actions": "continuous"}
    one, other = (evaluate(name, ARENA, 5, batch_size=size, **options) for size in (5, 2))
    assert (one.steps.tolist(), one.scores.tolist()) == (
        other.steps.tolist(),
        other.scores.tolist(),
    )


def test_the_hunter_outlives_and_outscores_fuzzy():
    result = match(["hunter", "fuzzy", "fuzzy", "counting"], ARENA, 40)
    deaths, scores = sum(result.counts.values()).sum(axis=0), result.scores.sum(axis=0)
    assert 3 * deaths[0] < deaths[1] and scores[0] > 2 * scores[1]
    assert result.seats[:5, 0].tolist() == [0, 1, 2, 3, 0]


def test_the_hunter_finds_food_on_a_large_field_with_no_more_memory():
    small, large = gym.make(ARENA), gym.make(ARENA, **LARGE)
    sizes = [
        len(pickle.dumps(snake_agents.make("hunter", it).planner_state)) for it in (small, large)
    ]
    assert sizes[0] == sizes[1]
    assert evaluate("hunter", ARENA, 8, max_steps=300, **LARGE).mean_score > 6


def test_equal_agents_win_equally_from_every_seat():
    result = match(["fuzzy"] * 4, ARENA, 600, respawn=False, size=350)
    wins = np.bincount(result.seats[result.counts["won"] > 0])
    assert wins.sum() > 200 and stats.chisquare(wins).pvalue > 0.01


def test_ppo_learns_and_its_run_takes_a_seat(tmp_path):
    run = train("arena", steps=300_000, out=tmp_path, progress=False, max_steps=300)
    assert evaluate(run, ARENA, 40).mean_score > 2 * evaluate("fuzzy", ARENA, 40).mean_score
    env = gym.make(ARENA, obs="sectors", actions="continuous", opponents=run)
    env.reset(seed=0)
    assert env.step(np.zeros(1))[0].shape == (12,)


@pytest.mark.parametrize("algo", ["dqn", "sac"])
def test_the_other_algorithms_train(tmp_path, algo):
    run = train("arena", algo, steps=2000, out=tmp_path, progress=False, opponents="counting")
    assert len(evaluate(run, ARENA, 2, opponents=run, max_steps=20).scores) == 2
