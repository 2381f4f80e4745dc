import copy
import pickle

import gymnasium as gym
import numpy as np
import pygame
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.utils.play import PlayableGame
from numba import types
from stable_baselines3.common import env_checker

import snake_env
from snake_env.engine import registry
from snake_env.views.compiled_view import ViewType
from snake_env.views.lazy_type import Lazy
from tests.helpers import COLONY, PURSUIT, short

GAMES = [
    *((env_id, short(env_id)) for env_id in registry.GAMES),
    (COLONY, {"max_steps": 25, "size": (12, 30), "walls": 5, "mass": 150, "opponents": "neural"}),
    (
        PURSUIT,
        {
            "max_steps": 25,
            "tanks": 3,
            "crowd": True,
            "actions": "continuous",
            "opponents": ["patrol", "random"],
        },
    ),
]


@pytest.mark.parametrize(("env_id", "options"), GAMES)
def test_the_ecosystems_checks(env_id, options):
    check_env(gym.make(env_id, **options).unwrapped, skip_render_check=len(options) > 1)
    env_checker.check_env(gym.make(env_id, **options))


@pytest.mark.parametrize(("env_id", "options"), GAMES)
def test_all_adapters_play_the_same_game(env_id, options):
    env, envs = (
        gym.make(env_id, **options),
        gym.make_vec(env_id, 2, autoreset_mode="SameStep", **options),
    )
    venv = snake_env.sb3.make_vec_env(env_id, 3, seed=4, **options)
    env.reset(seed=4), envs.reset(seed=4), venv.reset(), env.action_space.seed(0)
    for _ in range(120):
        action = env.action_space.sample()
        observation, reward, terminated, truncated, info = env.step(action)
        batch, sb3 = envs.step(np.array([action] * 2)), venv.step(np.array([action] * 3))
        assert (reward, terminated, truncated) == tuple(it[0] for it in batch[1:4])
        assert observation in env.observation_space and info.items() <= sb3[3][0].items()
        if terminated or truncated:
            observation, _ = env.reset()
        np.testing.assert_array_equal([batch[0][0], sb3[0][0]], [observation] * 2)


@pytest.mark.parametrize(("env_id", "options"), GAMES)
def test_rewinds_and_copies_give_the_same_future(env_id, options):
    env = gym.make(env_id, **options).unwrapped
    env.reset(seed=0), env.action_space.seed(0)
    actions, state = [env.action_space.sample() for _ in range(9)], env.get_state()
    futures = []
    for it in (env, env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        it.set_state(state)
        futures.append([it.step(action)[0].tolist() for action in actions])
    assert futures == [futures[0]] * 4


def test_a_crowd_that_is_too_large_is_refused():
    with pytest.raises(ValueError, match="the limit is 4 GiB"):
        snake_env.crowd_env("arena", 100_000, obs="pixels", max_length=20)


def test_a_crowd_of_tanks_plays_as_parallel_envs_do():
    crowd, table = (
        snake_env.crowd_env(PURSUIT, 2, tanks=3),
        snake_env.parallel_env(PURSUIT, tanks=3),
    )
    crowd.reset(seed=4), table.reset(seed=5)
    for _ in range(20):
        observations, *_, info = crowd.step(np.array([0, 1, 1, 2, 2, 0]))
        expected = table.step({"tank_0": 1, "tank_1": 2, "tank_2": 0})[0]
        np.testing.assert_array_equal(observations[info["board"] == 1], list(expected.values()))


@pytest.mark.parametrize("env_id", registry.GAMES)
def test_copies_of_an_env_that_was_never_reset_deal_their_own_games(env_id):
    for env in (gym.make(env_id), gym.make_vec(env_id, 2)):
        copies = [copy.deepcopy(env), *(pickle.loads(pickle.dumps(env)) for _ in range(2))]
        for it in copies:
            it.reset()
        assert len({repr(pickle.dumps(it.unwrapped.get_state())) for it in copies}) == 3


@pytest.mark.parametrize("env_id", registry.GAMES)
def test_boards_holds_what_each_board_shows(env_id):
    envs = gym.make_vec(env_id, 3, autoreset_mode="Disabled")
    envs.reset(seed=0), envs.action_space.seed(0)
    for _ in range(25):
        envs.step(envs.action_space.sample())

    records = set()

    def compare(arrays, values):
        if not isinstance(arrays, np.ndarray):
            names = tuple(dir(arrays))
            assert names
            # Each field is a kernel, so of a second record of one kind, only one is tried.
            for name in names[:1] if names in records else names:
                compare(getattr(arrays, name), [part_of(it, name) for it in values])
            records.add(names)
            return
        assert not arrays.flags.writeable and len(arrays) == len(values)
        for row, value in zip(arrays, values, strict=True):
            assert_padded(row, value)

    compare(envs.boards, envs.board)
    with pytest.raises(AttributeError, match=r"no field 'rng', but .*cause"):
        _ = envs.boards.rng


def part_of(value, name):
    return [getattr(it, name) for it in value] if type(value) is tuple else getattr(value, name)


def assert_padded(row, value):
    if np.ndim(row) == 0:
        assert row == value or (value is None and row in ("", -1))
        return
    for entries, entry in zip(row, value, strict=False):
        assert_padded(entries, entry)
    rest = row[len(value) :]
    assert len(row) >= len(value) and (not rest.size or ((rest == -1) | np.isnan(rest)).all())


@pytest.mark.parametrize("env_id", registry.GAMES)
def test_play_finds_keys_for_real_moves(env_id):
    env = gym.make(env_id, render_mode="rgb_array")
    env.reset(seed=0)
    game = PlayableGame(env)
    assert {pygame.K_LEFT, pygame.K_RIGHT} <= game.relevant_keys
    left = env.unwrapped.get_keys_to_action()[pygame.K_LEFT,]
    assert env.unwrapped.batch.game.action_names[left] == "left"


def test_lists_of_fields_that_lie_differently_in_memory_share_no_destructor():
    """Numba finds a destructor by the name of the list's items."""
    sources = [types.int64, types.int64[::1], types.Tuple([types.int64, types.int64[::1]])]
    sources += [ViewType((), types.Tuple([it])) for it in sources]
    names = {str(Lazy(types.none, it, types.int64, False)) for it in sources}
    assert len(names) == len(sources)
