"""FastRecurrentPPO against sb3-contrib's own."""

import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from snake_agents.training.fast.ppo import share_layers
from snake_agents.training.fast.recurrent_ppo import FastRecurrentPPO
from tests.agents.training.fast.test_fast import (
    Calls,
    Normed,
    assert_same_logs,
    assert_same_weights,
    collect_with_actions,
    grid,
    last_bias,
    net,
    pendulums,
)

KINDS = FastRecurrentPPO, RecurrentPPO
STATES = ["hidden_states_pi", "cell_states_pi", "hidden_states_vf", "cell_states_vf"]


def small(kind, env=None, policy=None, **settings):
    """Episodes last 6 steps at most, so they start inside sequences and run across batches."""
    usual = {"n_steps": 16, "batch_size": 135, "n_epochs": 1, "ent_coef": 0.1, "seed": 0}
    usual |= net(**{"lstm_hidden_size": 11, "net_arch": [9]} | (policy or {}))
    return kind("MlpLstmPolicy", env or grid(), **usual | {"learning_rate": 0.005} | settings)


CASES = {
    "usual": (grid, {}, {"n_epochs": 2}),
    "one batch, not clipped": (grid, {}, {"batch_size": 320, "max_grad_norm": 1e9}),
    "one env": (lambda: grid(1), {}, {"batch_size": 5, "normalize_advantage": False}),
    "deep": (grid, {"n_lstm_layers": 2, "net_arch": {"pi": [7, 5], "vf": []}}, {}),
    "shared": (grid, {"shared_lstm": True, "enable_critic_lstm": False}, {"clip_range_vf": 0.05}),
    "early stop": (grid, {"activation_fn": nn.ReLU}, {"target_kl": 1e-5, "n_epochs": 2}),
    "one-hot": (lambda: grid(obs="tabular"), {}, {}),
    "continuous": (lambda: VecNormalize(pendulums()), {}, {}),
}


@pytest.mark.parametrize("case", CASES)
def test_the_rollout_gradient_and_update_are_sb3_contribs(case):
    make_env, policy, settings = CASES[case]
    ours, theirs = models = [small(kind, make_env(), policy, **settings) for kind in KINDS]
    callbacks = [model._setup_learn(10_000)[1] for model in models]
    assert ours.is_dense
    for _ in range(2):  # the second time, sequences begin with a memory
        assert ours.collect_rollouts(ours.env, callbacks[0], ours.rollout_buffer, 16)
        collect_with_actions(theirs, callbacks[1], ours.rollout_buffer.actions)
        for name in ["rewards", "episode_starts", "values", "log_probs", "returns", *STATES]:
            arrays = (getattr(model.rollout_buffer, name) for model in models)
            np.testing.assert_allclose(*arrays, atol=2e-5, rtol=1e-4, err_msg=name)
        assert ours.rollout_buffer.episode_starts[1:].any()
        for model in models:
            np.random.seed(1)
            model.train()
        gradients = [
            {name: tensor.grad for name, tensor in model.policy.named_parameters()}
            for model in models
        ]
        assert gradients[1]["lstm_actor.weight_hh_l0"].any() or case == "one env"
        torch.testing.assert_close(*gradients, atol=1e-6, rtol=1e-3)
        assert_same_weights(ours, theirs)
        assert_same_logs(ours, theirs)


@pytest.mark.parametrize(
    "policy",
    [
        {"features_extractor_class": Normed},
        {"activation_fn": nn.ELU},
        {"enable_critic_lstm": False},
        {"n_lstm_layers": 2, "lstm_kwargs": {"dropout": 0.5}},
        {"optimizer_class": torch.optim.RMSprop},
        "shared layers",
        "hook",
    ],
    ids=str,
)
def test_what_is_not_sped_up_is_left_to_sb3_contrib(policy):
    def trained(kind):
        model = small(kind, grid(4), policy if isinstance(policy, dict) else {}, n_steps=8)
        if policy == "shared layers":
            share_layers(model)
        if policy == "hook":
            model.policy.lstm_actor.register_forward_hook(lambda *_: None)
        return model.learn(1)

    assert_same_weights(*map(trained, KINDS), atol=0)


@pytest.mark.parametrize("soap_scale", [0, 3])
def test_sb3_contrib_opens_the_model_and_trains_on(tmp_path, soap_scale):
    model = small(FastRecurrentPPO)
    model.soap_scale = soap_scale
    model.learn(1).save(tmp_path / "model")
    loaded = RecurrentPPO.load(tmp_path / "model", grid())
    assert set(vars(loaded)) - {"soap_scale"} <= set(vars(small(RecurrentPPO).learn(1)))
    assert b"snake_agents" not in (tmp_path / "model.zip").read_bytes()
    assert_same_weights(model, loaded, atol=0)
    loaded.learn(1).save(tmp_path / "model")
    again = FastRecurrentPPO.load(tmp_path / "model", grid(3)).learn(1)
    assert again.is_dense and all(tensor.isfinite().all() for tensor in again.policy.parameters())


def test_soap_leaves_out_the_gates_whose_axes_would_take_most_of_the_time():
    model = small(FastRecurrentPPO)
    model.soap_scale = 3
    widths = {len(array) for array in model.soap.state()[2:]}
    assert 11 in widths and 4 * 11 not in widths


def test_the_number_of_threads_does_not_change_the_model():
    models, usual = [], torch.get_num_threads()
    for threads in (1, 4):
        torch.set_num_threads(threads)
        models.append(small(FastRecurrentPPO, grid(70)).learn(2000))
    torch.set_num_threads(usual)
    assert all(map(torch.equal, *(model.policy.parameters() for model in models)))


def test_callbacks_see_what_sb3_contrib_shows_them():
    shown = []
    for kind in KINDS:
        small(kind, n_steps=1).learn(1, Calls(lambda callback: shown.append(dict(callback.locals))))
    for name in ["obs_tensor", "episode_starts", "lstm_states", "values"]:
        torch.testing.assert_close(*(seen[name] for seen in shown))
    assert shown[0]["lstm_states"].pi[0].any()


def test_a_hook_that_a_callback_adds_as_a_rollout_starts_runs_in_its_update():
    class AddsHook(Calls):
        def _on_rollout_start(self):
            last_bias(self.model).register_hook(calls.append)

    calls = []
    small(FastRecurrentPPO).learn(1, AddsHook(lambda callback: None))
    assert len(calls) == 3
