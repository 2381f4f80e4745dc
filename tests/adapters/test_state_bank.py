import copy

import gymnasium as gym
import numpy as np
import pytest

import snake_env
from snake_env.engine import registry
from tests.helpers import BATTLE, COLONY, GRID, MULTIPLAYER


def started_batch(env_id=GRID, count=3, **options):
    envs = gym.make_vec(env_id, count, **options)
    envs.reset(seed=0)
    return envs


def play(envs, steps=12):
    return [envs.step(np.full(envs.num_envs, step % 3))[0].tolist() for step in range(steps)]


@pytest.mark.parametrize("env_id", registry.GAMES)
def test_a_loaded_board_is_the_saved_one_and_the_others_are_left_alone(env_id):
    envs = gym.make_vec(env_id, 3)
    bank, (first, _) = envs.unwrapped.state_bank(10), envs.reset(seed=0)
    saved = envs.get_state()
    bank.save([9, 4, 0], [0, 1, 2])
    future, later = play(envs), envs.get_state()
    np.testing.assert_array_equal(bank.load([0, 9], [1, 0]), first[[2, 0]])
    assert envs.get_state() == [saved[0], saved[2], later[2]]
    bank.load([9, 4, 0], range(3))
    assert play(envs) == future


@pytest.mark.parametrize("seed", [7, 2**64 - 60, [5, 6, 9], np.array([5, 6, 9])])
def test_a_seed_gives_the_futures_that_set_state_gives(seed):
    envs, twin = (started_batch(BATTLE, opponents="random") for _ in range(2))
    bank = envs.state_bank(1)
    bank.save(0, 1)
    bank.load(0, np.arange(3), seed=seed)
    twin.set_state(twin.get_state()[1], seed=seed)
    assert len(set(envs.get_state())) == 3 and envs.get_state() == twin.get_state()
    assert play(envs) == play(twin)


@pytest.mark.parametrize(
    ("env_id", "options"), [*MULTIPLAYER.items(), (COLONY, {"fixed_agents": True})]
)
def test_a_crowd_goes_back_to_what_it_saved(env_id, options):
    crowd = snake_env.crowd_env(env_id, 2, **options)
    first, info = crowd.reset(seed=0)
    bank, states = crowd.state_bank(2), crowd.get_state()
    bank.save([0, 1], [0, 1])

    def future(observations):
        for step in range(12):  # a colony's action 4 adds rows
            action = (4 - step) % crowd.single_action_space.n
            observations = crowd.step(np.full(len(observations), action))[0]
        return observations.tolist()

    expected = future(first)
    np.testing.assert_array_equal(bank.load(0, 1), first[info["board"] == 0])
    assert future(bank.load([0, 1], [0, 1])) == expected
    assert future(crowd.set_state(states)) == expected


def test_a_colony_tells_its_rows_after_a_load():
    crowd = snake_env.crowd_env(COLONY, 2)
    first, _ = crowd.reset(seed=0)
    bank = crowd.state_bank(1)
    bank.save(0, 0)
    for action in (0, 2, 4):  # a snake can split once it has uncoiled
        crowd.step(np.full(len(first), action))
    bank.load(0, 0)
    observations, info = crowd.observe()
    assert np.bincount(info["board"])[0] == 20 < np.bincount(info["board"])[1]
    crowd.step(np.zeros(len(observations), int))


def test_a_bank_outlasts_a_larger_level_and_is_copied_with_its_env():
    envs = started_batch(size=4)
    bank, small = envs.state_bank(2), str(envs.board[0])
    bank.save(0, 0)
    envs.reset(options={"level": "." * 40})
    bank.save(1, 0)
    twin, twins_bank = copy.deepcopy((envs, bank))
    twins_bank.load([0, 1], [2, 1])
    assert str(twin.board[2]) == small and twin.board[1].size == envs.board[2].size == (1, 40)


@pytest.mark.parametrize(
    ("slots", "boards", "seed", "error", "words"),
    [
        ([0, 4], [0, 1], None, IndexError, "slot must be from 0 to 3, not 4"),
        (-1, 0, None, IndexError, "not -1"),
        (0, [1, 3], None, IndexError, "board must be from 0 to 2, not 3"),
        ([0, 2], [1, 2], None, IndexError, "slot 2 is empty"),
        ([0, 0], [1], None, ValueError, "2 slots cannot be paired with 1"),
        (0, [True, False, True], None, TypeError, "not bool"),
        (0.0, 1, None, TypeError, "not float"),
        (0, [[1]], None, TypeError, "flat array"),
        (0, 1, -1, ValueError, "seed"),
        (0, [1, 2], np.array([3, -1]), ValueError, "seed"),
        (0, [1, 2], [3], ValueError, "as many seeds"),
    ],
)
def test_a_refused_load_changes_nothing(slots, boards, seed, error, words):
    envs = started_batch()
    bank, before = envs.state_bank(4), envs.get_state()
    bank.save(0, 0)
    with pytest.raises(error, match=words):
        bank.load(slots, boards, seed)
    assert envs.get_state() == before and bank.load([], []).shape == (0, 59)


def test_a_bank_needs_a_size_within_the_limit_and_boards_that_were_reset():
    envs = gym.make_vec(GRID, 2)
    with pytest.raises(ValueError, match="the limit is 4 GiB"):
        envs.state_bank(10**7)
    with pytest.raises(ValueError, match="at least 1"):
        envs.state_bank(0)
    with pytest.raises(gym.error.ResetNeeded):
        envs.state_bank(1).save(0, 0)


def test_the_last_pair_for_a_target_counts():
    envs = started_batch(count=600)
    bank, first = envs.state_bank(300), envs.get_state()
    bank.save(np.arange(600) % 300, np.arange(600))
    bank.load(np.arange(600) // 2, np.arange(600) % 300)
    assert envs.get_state() == [first[450 + board // 2] for board in range(300)] + first[300:]
