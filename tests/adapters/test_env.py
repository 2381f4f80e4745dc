import copy
import dataclasses
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence

from tests.helpers import FORWARD, GRID, OBSERVATIONS, careful_action, started


def play(env, steps=150):
    rng, results = np.random.default_rng(0), []
    for _ in range(steps):
        results.append(env.step(careful_action(env, rng)))
        if results[-1][2]:
            results.append(env.reset())
    return results


def same(one, other):
    return data_equivalence(tuple(one), tuple(other), exact=True)


@pytest.mark.parametrize("actions", ["relative", "absolute"])
@pytest.mark.parametrize("obs", OBSERVATIONS)
@pytest.mark.parametrize(("env_id", "size"), [(GRID, (2, 7)), ("SnakeGridWalls-v0", 12)])
def test_gymnasium_check_env(env_id, size, obs, actions):
    env = gym.make(env_id, size=size, obs=obs, actions=actions)
    check_env(env.unwrapped, skip_render_check=obs != "ego")


def test_a_seed_replays_and_reset_goes_on_with_the_stream():
    one, other = started(size=4, seed=7), started(size=4, seed=1)
    play(other)
    other.reset(seed=7)
    assert one.get_state() == other.get_state()
    assert same(play(one), play(other))
    assert len({one.reset()[0].tobytes() for _ in range(20)}) > 10


def test_unseeded_envs_differ():
    assert len({gym.make(GRID).reset()[0].tobytes() for _ in range(5)}) > 1


def test_what_is_handed_out_never_changes():
    env = started()
    first = (*env.reset(), *env.step(FORWARD))
    kept = copy.deepcopy(first)
    play(env)
    assert same(first, kept)


@pytest.mark.parametrize("action", [0, np.int8(0), np.uint64(0), np.array(0)])
def test_actions_of_any_integer_type_give_python_results(action):
    _, reward, terminated, truncated, info = started(">H..").step(action)
    assert list(map(type, (reward, terminated, truncated))) == [float, bool, bool]
    assert list(map(type, info.values())) == [int, bool, bool]


@pytest.mark.parametrize("action", [np.array([1]), np.array([[1]], np.uint8)])
def test_an_array_of_one_number_is_that_action(action):
    np.testing.assert_equal(started().step(action), started().step(1))


@pytest.mark.parametrize(
    "action",
    [3, -1, 2**70, 1.0, "1", None, [1], np.nan, *map(np.array, ([0, 1], [3], [1.0], [True]))],
)
def test_a_bad_action_changes_nothing(action):
    env = started()
    before = env.get_state()
    with pytest.raises((ValueError, TypeError), match="an action must be"):
        env.step(action)
    assert env.get_state() == before


@pytest.mark.parametrize("seed", [-1, 1.5, "1"])
def test_a_bad_seed_changes_nothing(seed):
    env = started()
    before = env.get_state()
    with pytest.raises((ValueError, TypeError), match="seed must be"):
        env.reset(seed=seed)
    assert env.get_state() == before


def test_nothing_works_before_reset():
    env = gym.make(GRID, render_mode="ansi").unwrapped
    for call in (lambda: env.step(0), env.render, env.get_state, env.action_masks):
        with pytest.raises(ResetNeeded):
            call()


def test_a_step_after_the_end_changes_nothing():
    env = started(">H*")
    last, *_ = env.step(FORWARD)
    before = env.get_state()
    with pytest.warns(UserWarning, match="call reset"):
        observation, reward, terminated, _, info = env.step(FORWARD)
    assert (reward, terminated, info["ate"], env.get_state()) == (0, True, False, before)
    np.testing.assert_array_equal(observation, last)


def test_a_time_limit_truncates_and_none_is_registered():
    assert gym.spec(GRID).max_episode_steps is None
    env = gym.make(GRID, level="H....*", max_episode_steps=2)
    env.reset()
    assert [env.step(FORWARD)[2:4] for _ in range(2)] == [(False, False), (False, True)]


def test_the_spec_round_trips():
    env = gym.make(GRID, size=(5, 8), walls=3, rewards={"step": -1}, max_episode_steps=9)
    for spec in (env.spec, gym.envs.registration.EnvSpec.from_json(env.spec.to_json())):
        twin = gym.make(spec)
        assert same(env.reset(seed=1), twin.reset(seed=1))
        assert same(env.step(0), twin.step(0))


def test_each_env_has_its_own_metadata():
    started().metadata["render_modes"].clear()
    assert started().metadata["render_modes"]


def test_a_rewind_gives_the_same_future_and_a_seed_another():
    env = started(size=4)
    observation = play(env, 5)[-1][0]
    state = pickle.loads(pickle.dumps(env.get_state()))
    future = play(env)
    np.testing.assert_array_equal(env.set_state(state), observation)
    assert same(play(env), future)
    np.testing.assert_array_equal(env.set_state(state, seed=1), observation)
    assert not same(play(env), future)


def test_a_state_restores_into_an_env_that_observes_otherwise():
    env, other = started(seed=4), gym.make(GRID, obs="grid", render_mode="ansi").unwrapped
    other.set_state(env.get_state())
    assert other.render() == env.render()


def test_a_foreign_or_altered_state_is_refused():
    env = started()
    before = env.get_state()
    altered = dataclasses.replace(before, rows=tuple(row[::-1] for row in before.rows))
    for state in (started(size=5).get_state(), started(wrap=True).get_state(), altered, {}, None):
        with pytest.raises((ValueError, TypeError), match="state"):
            env.set_state(state)
    assert env.get_state() == before


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copies_go_on_alike_and_apart(clone):
    env = gym.make(GRID, size=5, obs="lookahead", render_mode="human")
    env.metadata["render_fps"] = 0
    env.reset(seed=0)
    play(env, 7)
    twin = clone(env)
    assert same(play(env, 40), play(twin, 40))
    env.close(), twin.close()
