import contextlib

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common import env_util
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize, VecTransposeImage

import snake_env
from tests.helpers import GRID, OBSERVATIONS

make_vec_env = snake_env.sb3.make_vec_env


@pytest.mark.parametrize("actions", ["relative", "absolute"])
@pytest.mark.parametrize("obs", OBSERVATIONS)
@pytest.mark.parametrize("size", [12, (2, 9), (30, 2)])
def test_sb3_check_env(size, obs, actions):
    notice = pytest.warns(UserWarning, match="36x36") if obs == "grid" else contextlib.nullcontext()
    with notice:
        check_env(gym.make(GRID, size=size, obs=obs, actions=actions))


@pytest.mark.parametrize("obs", ["ego", "tabular"])
def test_it_plays_as_sb3s_own_vector_of_single_envs(obs):
    options = {"size": (4, 5), "food": 4, "obs": obs, "max_episode_steps": 5}
    ours = make_vec_env(GRID, 6, seed=3, **options)
    theirs = env_util.make_vec_env(GRID, 6, seed=3, env_kwargs=options)
    np.testing.assert_array_equal(ours.reset(), theirs.reset(), strict=True)
    for actions in np.random.default_rng(0).integers(3, size=(100, 6)):
        (*our, our_infos), (*their, their_infos) = ours.step(actions), theirs.step(actions)
        for one, other in zip(our, their, strict=True):
            np.testing.assert_array_equal(one, other, strict=True)
        for info in our_infos + their_infos:
            assert info.get("episode", {"t": 0}).pop("t") >= 0
        np.testing.assert_equal(our_infos, their_infos)
        assert ours.reset_infos == theirs.reset_infos
        assert len(set(map(id, our_infos))) == 6
        np.testing.assert_array_equal(*(it.env_method("action_masks") for it in (ours, theirs)))


def test_seed_and_options_take_effect_at_the_next_reset():
    envs = make_vec_env(GRID, 2, seed=1)
    first = envs.reset()
    before = envs.env_method("get_state")
    envs.seed(1)
    assert envs.env_method("get_state") == before
    np.testing.assert_array_equal(envs.reset(), first)
    assert not np.array_equal(envs.reset(), first)
    envs.set_options([{"level": "H.*"}, {}])
    envs.reset()
    assert [board.size for board in envs.get_attr("board")] == [(1, 3), (12, 12)]


def test_looking_inside():
    envs = make_vec_env("grid", 3)
    envs.reset()
    assert envs.has_attr("action_masks") and not envs.has_attr("wings")
    assert envs.get_attr("spec", 1)[0].id == GRID
    observation = envs.env_method("set_state", envs.env_method("get_state")[0], indices=2)[0]
    np.testing.assert_array_equal(observation, envs.batch.observe()[0][0], strict=True)
    assert str(envs.board[2]) == str(envs.board[0])
    assert envs.render().ndim == 3


@pytest.mark.parametrize(
    ("algorithm", "obs", "wrap"),
    [
        (MaskablePPO, "ego", VecNormalize),
        (PPO, "pixels", lambda envs: envs),
        (PPO, "grid", lambda envs: VecTransposeImage(VecFrameStack(envs, 4, "first"), skip=True)),
    ],
)
def test_stock_algorithms_learn_and_evaluate(algorithm, obs, wrap):
    envs = wrap(make_vec_env(GRID, 4, seed=0, size=4, obs=obs))
    small = {"features_extractor_class": snake_env.sb3.SmallCnn}
    model = algorithm(
        "MlpPolicy" if obs == "ego" else "CnnPolicy",
        envs,
        n_steps=16,
        n_epochs=1,
        policy_kwargs=small if obs == "grid" else None,
    ).learn(64)
    assert model.get_env().observation_space.shape[0] == {"ego": 59, "pixels": 3, "grid": 20}[obs]
    assert len(evaluate_policy(model, model.get_env(), 4, return_episode_rewards=True)[0]) == 4
