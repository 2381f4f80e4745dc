import copy
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

import snake_agents
import snake_env
from tests.helpers import COLONY, digest_of_a_game

SMALL = {"size": 16, "walls": 10, "colonies": 2, "snakes": 3, "mass": 80}


def test_pettingzoos_checks():
    with warnings.catch_warnings():
        # Snakes come and go without end, so there is no list of possible_agents.
        warnings.filterwarnings("ignore", "No agents present|.* does not have possible_agents")
        parallel_api_test(snake_env.parallel_env(COLONY, max_steps=60))
        parallel_seed_test(lambda: snake_env.parallel_env(COLONY))


def test_a_new_snake_is_three_cells_on_one_square_and_starves_in_thirty_ticks():
    env = gym.make(COLONY, colonies=1, snakes=1, mass=3, walls=0).unwrapped
    env.reset(seed=0)
    (snake,) = env.board.snakes
    assert len(snake.body) == 3 and len(set(snake.body)) == 1
    steps = [env.step(4) for _ in range(30)]
    assert [at + 1 for at, step in enumerate(steps) if step[1] == -1] == [10, 20, 30]
    assert steps[-1][2] and steps[-1][4]["cause"] == "starved"
    assert list(snake.body[0]) in env.board.food.tolist()


def test_no_colony_gains_from_its_place():
    result = snake_agents.match(["greedy"] * 2, COLONY, 1500, max_steps=25, **SMALL | {"mass": 200})
    by_seat = np.take_along_axis(result.scores, result.seats, axis=1)
    lead = by_seat[:, 0] - by_seat[:, 1]
    assert abs(lead.mean()) < 3 * lead.std() / len(lead) ** 0.5


def test_the_built_in_opponent_is_the_greedy_agent():
    env = gym.make(COLONY, **SMALL).unwrapped
    twin = gym.make(COLONY, opponents="greedy:", **SMALL).unwrapped
    observation, _ = env.reset(seed=1)
    twin.reset(seed=1)
    agent = snake_agents.make("greedy", env)
    while not env.board.cause:
        action = agent.predict(observation)[0]
        observation = env.step(action)[0]
        np.testing.assert_array_equal(twin.step(action)[0], observation)
    assert twin.batch.opponents and env.board.snakes == twin.board.snakes


def test_an_object_steers_every_snake_but_the_learner_in_one_call():
    class Counter:
        takes_batches = True

        def predict(self, observations, state=None, episode_start=None, deterministic=True):
            calls.append(observations.shape)
            return np.zeros(len(observations), int), None

    calls, envs = [], gym.make_vec(COLONY, 3, opponents=Counter())
    envs.reset(seed=0), envs.step([0, 0, 0])
    assert calls == [(3 * 19, 81)]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_what_its_opponents_have_learned_and_a_seed_replays(clone):
    env = gym.make(COLONY, opponents=["neural", "random"], **SMALL).unwrapped

    def play(it):
        return [it.step(step % 4)[0].tolist() for step in range(9)]

    env.reset(seed=2)
    first = play(env)
    twin = clone(env)
    assert play(env) == play(twin) and env.get_state() == twin.get_state()
    env.reset(seed=2)
    assert play(env) == first


def test_a_crowd_env_plays_as_parallel_envs_do():
    crowd, table = snake_env.crowd_env(COLONY, 3, **SMALL), snake_env.parallel_env(COLONY, **SMALL)
    (views, info), (observations, _) = crowd.reset(seed=4), table.reset(seed=5)
    rng = np.random.default_rng(0)
    while table.agents:
        actions, mine = rng.integers(5, size=len(views)), np.flatnonzero(info["board"] == 1)
        rows = {f"colony_{info['seat'][row]}_snake_{info['id'][row]}": row for row in mine}
        np.testing.assert_array_equal(
            views[[rows[it] for it in observations]], list(observations.values())
        )
        observations = table.step({name: actions[rows[name]] for name in table.agents})[0]
        views, *_, info = crowd.step(actions)
    views, rewards, terminated, _, info = crowd.step(np.zeros(len(views), int))
    fresh = info["board"] == 1
    assert info["id"][fresh].tolist() == list(range(6)) and not (
        rewards[fresh].any() or terminated[fresh].any()
    )
    for bad in (np.full(len(views), 5), np.zeros(2, int), np.zeros(len(views))):
        with pytest.raises((ValueError, TypeError), match="action"):
            crowd.step(bad)


def test_greedy_goes_to_food_and_splits_when_walled_in():
    agent, view = snake_agents.make("greedy", gym.make(COLONY)), np.full((9, 9), 0.01)
    view[4, 4], view[1, 4], view[8, 8] = -0.6, 0.99, 0.99
    assert agent.predict(view.ravel())[0] == 2
    view[3, 4] = view[4, 5] = -0.5
    assert agent.predict(view.ravel())[0] == 3
    view[5, 4] = view[4, 3] = -0.55
    assert agent.predict(view.ravel())[0] == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 20}, "too small"),
        ({"size": 10**6}, "size must be at most"),
        ({"mass": 10}, "mass must be at least 60"),
        ({"snakes": 65}, "above max_snakes"),
        ({"opponents": ["greedy"]}, "need 4 opponents"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        gym.make(COLONY, **options)


def test_a_recorded_game():
    """An ID's behaviour is frozen. If this fails, the change needs a new version of the ID."""
    assert digest_of_a_game(COLONY) == "6748a7a3f399"
