"""The private names of libraries that we use. If one fails, mend the file that it names."""

import ast
import inspect

import numpy as np
import pytest
import torch
from gymnasium import spaces
from gymnasium.vector.utils import batch_space
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize

from snake_agents import FastDQN, FastMaskablePPO, FastPPO, FastRecurrentPPO
from snake_agents.storage.sb3 import vec_wrappers
from snake_env.adapters.batched import batched_space
from snake_env.sb3 import make_vec_env
from tests.helpers import GRID

SHARED = {"_excluded_save_params", "_last_obs", "_n_updates", "_update_info_buffer"}
SHARED |= {"_custom_logger", "_update_learning_rate"}
ON_POLICY = SHARED | {"_current_progress_remaining", "_last_episode_starts", "_stats_window_size"}
OFF_POLICY = SHARED | {"_sample_action", "_store_transition", "_vec_normalize_env"}


def private_names_in(kind):
    """Those that our classes in its ancestry define, or use on `self`."""
    ours = (it for it in kind.__mro__ if it.__module__.startswith("snake_agents"))
    nodes = [node for it in ours for node in ast.walk(ast.parse(inspect.getsource(it)))]
    names = {it.name for it in nodes if isinstance(it, ast.FunctionDef)}
    names |= {it.attr for it in nodes if isinstance(it, ast.Attribute)}
    return {it for it in names if it.startswith("_") and not it.endswith("__")}


@pytest.mark.parametrize(
    ("fast", "stock", "listed"),
    [
        (FastPPO, PPO, ON_POLICY),
        (FastMaskablePPO, MaskablePPO, ON_POLICY),
        (FastRecurrentPPO, RecurrentPPO, ON_POLICY | {"_last_lstm_states"}),
        (FastDQN, DQN, OFF_POLICY),
    ],
)
def test_sb3_has_the_names_that_the_fast_algorithms_use(fast, stock, listed):
    policy = "MlpLstmPolicy" if stock is RecurrentPPO else "MlpPolicy"
    model = stock(policy, make_vec_env(GRID, 1), **{"buffer_size": 9} if stock is DQN else {})
    missing = listed - set(dir(model))
    assert not missing, f"{stock.__name__} no longer has {missing}; see training/fast/"
    unlisted = private_names_in(fast).intersection(dir(model)) - listed
    assert not unlisted, f"{fast.__name__} uses {unlisted} of SB3's; list them here"


def test_sb3_has_the_names_that_tell_how_a_model_was_wrapped():
    model = PPO("MlpPolicy", make_vec_env(GRID, 1))
    saved = set(vars(model)) - set(model._excluded_save_params())
    assert {vec_wrappers.LAST_SEEN, vec_wrappers.LAST_RAW} <= saved, "see vec_wrappers.py"
    assert hasattr(VecNormalize, "_normalize_obs"), "see vec_wrappers.py"


def test_torch_keeps_its_checks_where_we_look():
    assert hasattr(torch.distributions.Distribution, "_validate_args"), "see sb3/actor.py"


def test_gymnasium_takes_a_boxs_shape_from_where_we_put_it():
    box = spaces.Box(np.zeros((2, 3), np.float32), np.ones((2, 3), np.float32))
    ours = batched_space(box, 5)
    assert ours.shape == (5, 2, 3), "Gymnasium has moved `_shape`; see adapters/batched.py"
    assert ours == batch_space(box, 5) and ours.sample() in batch_space(box, 5)
