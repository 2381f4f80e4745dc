"""Rollouts that threads play whole, against those played step by step."""

import numpy as np
import pytest
import torch
from stable_baselines3.common.vec_env import VecNormalize, VecTransposeImage

from snake_agents import FastMaskablePPO, FastPPO, FastRecurrentPPO
from snake_agents.training.fast.whole_rollouts import RolloutCallback
from snake_env.sb3 import GameVecEnv, make_vec_env
from snake_env.sb3.extractor import HeadView
from tests.agents.training.fast.test_fast import Calls, grid
from tests.helpers import ARENA


class Counts(RolloutCallback):
    def __init__(self, most):
        super().__init__()
        self.most, self.steps, self.scores = most, 0, []

    def can_skip(self, steps):
        return self.steps + steps <= self.most

    def on_steps(self, steps, scores):
        self.steps, self.scores = self.steps + steps, self.scores + scores
        return self.steps < self.most

    def _on_step(self):
        infos, dones = self.locals["infos"], self.locals["dones"]
        return self.on_steps(len(dones), [infos[row]["score"] for row in dones.nonzero()[0]])


@pytest.fixture
def env_steps(monkeypatch):
    """It gets an entry for each step that goes through the `VecEnv`."""
    calls, step_wait = [], GameVecEnv.step_wait
    monkeypatch.setattr(GameVecEnv, "step_wait", lambda env: calls.append(1) or step_wait(env))
    return calls


def new_model(kind, env, **net):
    policy = "MlpLstmPolicy" if kind is FastRecurrentPPO else "MlpPolicy"
    return kind(
        policy, env, n_steps=7, batch_size=7 * env.num_envs, n_epochs=1, seed=0, policy_kwargs=net
    )


CASES = {
    "four lanes": (FastPPO, lambda: grid(1025), {}),
    "one env": (FastPPO, lambda: grid(1), {}),
    "masks": (FastMaskablePPO, lambda: grid(151), {}),
    "memory": (FastRecurrentPPO, lambda: grid(151), {"lstm_hidden_size": 11}),
    "one-hot": (FastPPO, lambda: grid(obs="tabular"), {}),
    "features": (FastPPO, lambda: grid(151, obs="grid"), {"features_extractor_class": HeadView}),
    "transposed": (FastPPO, lambda: VecTransposeImage(grid(4, obs="pixels")), {"net_arch": [4]}),
    "continuous": (
        FastPPO,
        lambda: make_vec_env(ARENA, 4, actions="continuous", max_episode_steps=6),
        {},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_neither_a_callback_nor_the_threads_change_the_model(case, env_steps):
    kind, make_env, net = CASES[case]
    usual, models = torch.get_num_threads(), []
    for threads, callback in ((2, None), (1, Counts(10**9)), (2, Calls(lambda _: None))):
        assert not env_steps
        torch.set_num_threads(threads)
        env = make_env()
        models.append(new_model(kind, env, **net).learn(14 * env.num_envs, callback))
    torch.set_num_threads(usual)
    assert len(env_steps) == 14

    def results(model):
        episodes = [(episode["r"], episode["l"]) for episode in model.ep_info_buffer]
        reports = episodes, list(model.ep_success_buffer), model.env.unwrapped.reset_infos
        weights = [tensor.numpy(force=True) for tensor in model.policy.parameters()]
        return reports, weights, model._last_obs, model.rollout_buffer.returns, model.num_timesteps

    assert case == "one env" or any(episode["l"] == 6 for episode in models[0].ep_info_buffer)
    for model in models[:2]:
        np.testing.assert_equal(results(model), results(models[2]))


def test_a_callback_that_takes_whole_rollouts_gets_every_score_and_stops_where_it_wants(env_steps):
    whole, by_steps = Counts(16 * 151), Counts(16 * 151)
    by_steps.can_skip = lambda steps: False
    assert new_model(FastPPO, grid(151)).learn(10**9, whole).num_timesteps == 16 * 151
    assert len(env_steps) == 2
    new_model(FastPPO, grid(151)).learn(10**9, by_steps)
    assert whole.scores == by_steps.scores and any(whole.scores)


@pytest.mark.parametrize("watcher", ["function", "list", "wrapper", "patch"])
def test_whoever_watches_sees_every_step(watcher, env_steps):
    env = VecNormalize(grid()) if watcher == "wrapper" else grid()
    if watcher == "patch":
        env.step = env.step
    callbacks = {"function": lambda *_: True, "list": [Counts(10**9), Calls(lambda _: None)]}
    new_model(FastPPO, env).learn(1, callbacks.get(watcher))
    assert len(env_steps) == 7
