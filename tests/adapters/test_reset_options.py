import gymnasium as gym
import numpy as np
import pytest

import snake_env
from snake_env.engine.registry import GAMES
from tests.helpers import BATTLE, GRID, MULTIPLAYER


def resets_of(env_id):
    """For each interface, a function that resets it with some options."""
    envs = [gym.make(env_id), gym.make_vec(env_id, 2)]
    vec_envs = [snake_env.sb3.make_vec_env(env_id, 2)]
    if env_id in MULTIPLAYER:
        envs += [snake_env.parallel_env(env_id), snake_env.crowd_env(env_id)]
        vec_envs.append(snake_env.sb3.make_vec_env(env_id, seats="all"))
    for env in envs:
        yield lambda options, env=env: env.reset(options=options)
    for env in vec_envs:
        yield lambda options, env=env: (env.set_options(options), env.reset())


@pytest.mark.parametrize("env_id", GAMES)
def test_an_unknown_option_is_refused_in_every_interface(env_id):
    for reset in resets_of(env_id):
        for name in ("walls", "levle"):
            with pytest.raises(TypeError, match=f"reset has no option '{name}'"):
                reset({name: 30})
        reset({})


def test_an_interfaces_own_option_passes_there_alone():
    options = {"reset_mask": np.ones(2, bool)}
    gym.make_vec(GRID, 2).reset(options=options)
    snake_env.parallel_env(BATTLE).reset(options={"options": 1})
    assert "reset_mask" in options
    for other in (options, {"options": 1}):
        with pytest.raises(TypeError, match="its options are level"):
            gym.make(GRID).reset(options=other)


def test_an_option_that_would_be_ignored_is_refused():
    with pytest.raises(ValueError, match="give both"):
        gym.make(BATTLE).reset(options={"seats": [1, 0]})
    env = snake_env.sb3.make_vec_env(BATTLE, seats="all", snakes=2)
    env.set_options([{}, {"levle": "ring"}])
    with pytest.raises(ValueError, match="the same reset options"):
        env.reset()


@pytest.mark.parametrize("env_id", GAMES)
def test_some_boards_can_be_reset_with_a_seed(env_id):
    envs, mask = gym.make_vec(env_id, 2), np.array([False, True])
    first, second = (envs.reset(seed=seed)[0] for seed in (5, 0))
    observations, _ = envs.reset(seed=5, options={"reset_mask": mask})
    assert np.array_equal(observations, [second[0], first[1]])
