"""Every player a learner, and other people's libraries."""

import copy
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import vector
from pettingzoo.test import parallel_api_test
from sb3_contrib import MaskablePPO

import snake_env
from snake_env.engine.registry import make_game
from tests.helpers import ARENA, BATTLE, COLONY, GRID, MULTIPLAYER

GAMES = [(env_id, options | {"max_steps": 40}) for env_id, options in MULTIPLAYER.items()]
GAMES += [(ARENA, {"respawn": False, "max_steps": 90, "size": 400})]


def random_actions(count, space, step):
    return np.random.default_rng(step).integers(space.n, size=count)


@pytest.mark.parametrize(("env_id", "options"), GAMES)
def test_state_holds_what_every_agent_sees(env_id, options):
    env = snake_env.parallel_env(env_id, **options)
    observations, _ = env.reset(seed=0)
    while env.agents:
        state = env.state()
        assert state in env.state_space
        rows = {it.tobytes() for it in state.reshape(-1, env.observation_space("").shape[0])}
        assert all(observations[name].tobytes() in rows for name in env.agents)
        observations = env.step({name: len(name) % 3 for name in env.agents})[0]


@pytest.mark.parametrize(("env_id", "options"), GAMES)
def test_fixed_agents_stay_to_the_end_and_pass_pettingzoos_checks(env_id, options):
    env = snake_env.parallel_env(env_id, fixed_agents=True, numeric_info=True, **options)
    parallel_api_test(env, 50)
    keys = {tuple(it) for it in env.reset(seed=1)[1].values()}
    while env.agents:
        assert env.agents == env.possible_agents
        *_, terminated, truncated, infos = env.step(dict.fromkeys(env.agents, 0))
        keys |= {tuple(it) for it in infos.values()}
        assert all(isinstance(it, int) for info in infos.values() for it in info.values())
    assert len(keys) == 1 and all(terminated[it] != truncated[it] for it in env.possible_agents)


@pytest.mark.parametrize(("env_id", "options"), GAMES)
def test_a_crowd_and_sb3s_seats_play_as_a_parallel_env_does(env_id, options):
    table = snake_env.parallel_env(env_id, fixed_agents=True, **options)
    crowd = snake_env.crowd_env(env_id, 2, fixed_agents=True, **options)
    assert isinstance(crowd, gym.vector.VectorEnv)
    crowd = vector.RecordEpisodeStatistics(crowd)
    venv = snake_env.sb3.make_vec_env(env_id, 2, seed=4, seats="all", **options)
    table.reset(seed=5)
    np.testing.assert_array_equal(crowd.reset(seed=4)[0], venv.reset())
    names, total, lives = table.possible_agents, 0, []
    for step in range(200):
        actions = random_actions(venv.num_envs, venv.action_space, step)
        expected = table.step(dict(zip(names, actions[1::2], strict=True)))
        ours, sb3 = crowd.step(actions), venv.step(actions)
        assert ours[0] in crowd.observation_space
        for got, wanted in zip(ours[:4], expected, strict=False):
            np.testing.assert_array_equal(got[1::2], list(wanted.values()))
        infos = sb3[3][1::2]
        last = [
            it.get("terminal_observation", seen)
            for it, seen in zip(infos, sb3[0][1::2], strict=True)
        ]
        np.testing.assert_array_equal(last, ours[0][1::2])
        np.testing.assert_array_equal(sb3[1][1::2], ours[1][1::2])
        total += ours[1][1::2].sum()
        lives += [it["episode"]["r"] for it in infos if "episode" in it]
        if not table.agents:
            break
    assert ours[4]["episode"]["r"][1::2].sum() == total == sum(lives)
    assert sb3[2][1::2].all() and len(lives) >= table.game.seats
    assert not np.any(crowd.step(actions)[1:4], axis=0)[1::2].any()


@pytest.mark.parametrize(("env_id", "options"), GAMES)
def test_a_parallel_env_keeps_what_it_gave_and_its_copies_play_alike(env_id, options):
    env = snake_env.parallel_env(env_id, **options)
    env.reset(seed=0)
    given = env.step(dict.fromkeys(env.agents, 1))
    kept, name, futures = copy.deepcopy(given), env.agents[-1], []
    for it in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env):
        for bad, message in ((-1, "must be 0 to"), (0.5, "whole numbers"), ([0], "shape")):
            with pytest.raises((TypeError, ValueError), match=message):
                it.step(dict.fromkeys(it.agents, 2) | {name: bad})
        futures.append([it.step(dict.fromkeys(it.agents, np.array(0))), it.reset(), it.state()])
    np.testing.assert_equal([given, *futures], [kept, *[futures[0]] * 3])


def test_a_parallel_env_takes_an_array_of_one_number():
    results = []
    for action in (1, np.array([1])):
        env = snake_env.parallel_env(BATTLE)
        env.reset(seed=0)
        results.append(env.step(dict.fromkeys(env.agents, action)))
    np.testing.assert_equal(*results)


def test_a_crowd_with_fixed_seats_is_a_vector_env_unasked():
    crowd = snake_env.crowd_env(ARENA, 3)
    assert isinstance(crowd, gym.vector.VectorEnv) and crowd.num_envs == 12
    assert vector.DictInfoToList(crowd).reset(seed=0)[1][4]["seat"] == 1
    assert not isinstance(snake_env.crowd_env(COLONY), gym.vector.VectorEnv)


def test_one_policy_learns_in_all_seats():
    venv = snake_env.sb3.make_vec_env(ARENA, 4, seats="all", max_steps=10)
    model = MaskablePPO("MlpPolicy", venv, n_steps=16, n_epochs=1).learn(256)
    assert len(model.ep_info_buffer) == 16
    with pytest.raises(ValueError, match="one player"):
        snake_env.sb3.make_vec_env(GRID, seats="all")


def test_numeric_info_suits_libraries_that_make_tensors_of_it():
    env = gym.make(GRID, level=">H*", numeric_info=True)
    assert env.reset(seed=0)[1]["cause"] == env.reset()[1]["cause"] == 0
    assert env.unwrapped.causes[env.step(0)[4]["cause"]] == "won"
    envs = gym.make_vec(GRID, 2, level=">H*", numeric_info=True)
    for info in (envs.reset()[1], envs.step([0, 1])[4]):
        assert all(it.dtype.kind in "bi" for it in info.values())
    assert [envs.unwrapped.causes[it] for it in info["cause"]] == ["won", "wall"]


def test_an_unknown_option_is_refused_in_pythons_words_which_torchrl_looks_for():
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        gym.make(GRID, frameskip=1)


def test_an_outside_game_that_does_not_load_leaves_the_others(monkeypatch):
    from importlib.metadata import EntryPoint

    from snake_env.engine import registry

    broken = EntryPoint("broken", "no_such_game_module", "snake_env.games")
    monkeypatch.setattr(registry, "entry_points", lambda group: [broken])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        registry.register_installed_games()
    assert "the game broken did not load" in str(caught[0].message)


@pytest.mark.parametrize(("env_id", "options"), GAMES)
def test_threads_change_nothing_in_a_crowd(env_id, options):
    games = []
    for threads in (1, 3):
        crowd = snake_env.crowd_env(env_id, 7, threads, **options)
        games.append([crowd.reset(seed=0)])
        for step in range(100):
            actions = random_actions(len(games[-1][-1][0]), crowd.single_action_space, step)
            games[-1].append((*crowd.step(actions), crowd.action_masks()))
    np.testing.assert_equal(*games)


@pytest.mark.parametrize("fixed", [False, True])
def test_every_crowd_numbers_its_causes_if_asked(fixed):
    crowd = snake_env.crowd_env(COLONY, fixed_agents=fixed, numeric_info=True, max_steps=1)
    observations, _ = crowd.reset(seed=0, options={})
    assert crowd.causes[crowd.step([0] * len(observations))[4]["cause"][0]] == "time"


def test_a_reset_cannot_enlarge_boards_that_other_players_read(monkeypatch):
    env, larger = gym.make(BATTLE, size=7), make_game(BATTLE, size=19).params
    env.reset(seed=0)
    monkeypatch.setattr(env.unwrapped.batch.game, "params_for_reset", lambda options: larger)
    with pytest.raises(ValueError, match="must leave room"):
        env.reset(seed=1)


@pytest.mark.parametrize("env_id", MULTIPLAYER)
def test_what_skrl_looks_for_is_there(env_id):
    batches = gym.make_vec(env_id), gym.make_vec(GRID), snake_env.crowd_env(ARENA)
    assert all(gym.vector.VectorEnv in type(envs).__bases__ for envs in batches)
    env = snake_env.parallel_env(env_id, fixed_agents=True)
    assert env.observation_spaces == {it: env.observation_space(it) for it in env.possible_agents}
    assert env.action_spaces == {it: env.action_space(it) for it in env.possible_agents}
