"""FastPPO and FastDQN against SB3's own."""

import copy
import tempfile

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env as make_stock_env
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, FlattenExtractor
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize
from torch import nn
from torch.optim.optimizer import register_optimizer_step_post_hook

from snake_agents import FastDQN, FastPPO
from snake_agents.policies.net import LINEAR, TANH
from snake_agents.training.fast import kernels
from snake_agents.training.fast.nets import DenseNetwork, TorchNetwork, TowerPass
from snake_agents.training.fast.ppo import FastMaskablePPO, share_layers
from snake_agents.training.fast.soap import Soap
from snake_env.sb3 import make_vec_env
from tests.helpers import GRID


class Normed(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 12)
        self.layers = nn.Sequential(nn.Linear(space.shape[0], 12, bias=False), nn.BatchNorm1d(12))

    def forward(self, observations):
        return self.layers(observations)


class Calls(BaseCallback):
    def __init__(self, on_step):
        super().__init__()
        self._call = on_step

    def _on_step(self):
        self._call(self)
        return True


def grid(envs=20, **options):
    return make_vec_env(GRID, envs, size=5, max_episode_steps=6, **options)


def net(**settings):
    """With Adam's usual epsilon, rounding in a gradient near 0 moves a weight by a whole step."""
    return {"policy_kwargs": {"optimizer_kwargs": {"eps": 1e-4}} | settings}


def assert_same_weights(ours, theirs, atol=2e-5):
    for name, weights in theirs.policy.state_dict().items():
        torch.testing.assert_close(ours.policy.state_dict()[name], weights, atol=atol, rtol=1e-4)


def assert_same_gradients(ours, theirs):
    gradients = ([tensor.grad for tensor in model.policy.parameters()] for model in (ours, theirs))
    torch.testing.assert_close(*gradients, atol=2e-4, rtol=1e-3)


def assert_same_logs(ours, theirs):
    logged = {key: float(it) for key, it in theirs.logger.name_to_value.items()}
    assert any(key.startswith("train/") for key in logged)
    assert dict(ours.logger.name_to_value) == pytest.approx(logged, rel=2e-3, abs=1e-5)


RELU = net(activation_fn=nn.ReLU, net_arch={"pi": [24, 9, 7], "vf": [11]})
PPO_CASES = {
    "tanh": (grid, {}, DenseNetwork),
    "relu, value clip": (grid, RELU | {"clip_range_vf": 0.05}, DenseNetwork),
    "sparse": (
        lambda: grid(obs="grid"),
        net(activation_fn=nn.ReLU, net_arch=[112, 96]),
        DenseNetwork,
    ),
    "no layers": (grid, net(net_arch=[]) | {"normalize_advantage": False}, DenseNetwork),
    "masks": (grid, {"masks": True}, DenseNetwork),
    "shared": (grid, {"masks": True, "shared": True}, DenseNetwork),
    "early stop": (grid, {"target_kl": 0.002}, DenseNetwork),
    "one-hot": (lambda: grid(obs="tabular"), {}, DenseNetwork),
    "image": (lambda: grid(obs="grid"), {}, DenseNetwork),
    "wrappers": (lambda: VecNormalize(VecFrameStack(grid(), 2)), {"masks": True}, DenseNetwork),
    "continuous": (lambda: pendulums(), {}, DenseNetwork),
    "continuous by torch": (lambda: pendulums(), net(activation_fn=nn.ELU), TorchNetwork),
    "extractor": (grid, net(features_extractor_class=Normed) | {"masks": True}, TorchNetwork),
    "weight decay": (grid, net(optimizer_kwargs={"weight_decay": 0.1, "eps": 1e-4}), TorchNetwork),
}


def pendulums():
    return make_stock_env(lambda: gym.make("Pendulum-v1", max_episode_steps=6), 20)


@pytest.mark.filterwarnings("ignore:You have specified a mini-batch size")
@pytest.mark.parametrize("case", PPO_CASES)
def test_ppos_rollout_and_update_are_sb3s(case):
    make_env, settings, computed_by = PPO_CASES[case]
    usual = {"n_steps": 32, "batch_size": 270, "n_epochs": 3, "ent_coef": 0.1, "seed": 0}
    settings = usual | {"learning_rate": 0.005} | net() | settings
    masks, shared = settings.pop("masks", False), settings.pop("shared", False)
    kinds = (FastMaskablePPO, MaskablePPO) if masks else (FastPPO, PPO)
    ours, theirs = models = [kind("MlpPolicy", make_env(), **settings) for kind in kinds]
    callbacks = []
    for model in models:
        if shared:
            share_layers(model)
        callbacks.append(model._setup_learn(10_000)[1])
    assert type(ours._network()) is computed_by

    for _ in range(2):  # the second time, Adam has moments
        assert ours.collect_rollouts(ours.env, callbacks[0], ours.rollout_buffer, 32)
        collect_with_actions(theirs, callbacks[1], ours.rollout_buffer.actions)
        names = ["observations", "rewards", "episode_starts", "values", "log_probs", "returns"]
        for name in names + ["action_masks"] * masks:
            arrays = (getattr(model.rollout_buffer, name) for model in models)
            np.testing.assert_allclose(*arrays, atol=2e-4, rtol=1e-4, err_msg=name)
        assert not masks or not ours.rollout_buffer.action_masks.all()
        for model in models:
            np.random.seed(1)
            model.train()
        assert_same_weights(ours, theirs)
        assert_same_gradients(ours, theirs)
        assert_same_logs(ours, theirs)
    assert [it["l"] for it in ours.ep_info_buffer] == [it["l"] for it in theirs.ep_info_buffer]
    assert any(it["l"] == 6 for it in ours.ep_info_buffer)


def collect_with_actions(model, callback, actions):
    """SB3's rollout, but for the draw of the actions."""
    script = iter(torch.tensor(actions))
    is_discrete = isinstance(model.action_space, gym.spaces.Discrete)
    model.policy.action_dist.sample = lambda: next(script)[:, 0] if is_discrete else next(script)
    model.collect_rollouts(model.env, callback, model.rollout_buffer, len(actions))


def test_actions_are_drawn_as_the_policy_says():
    model = FastPPO("MlpPolicy", grid(500), n_steps=20, batch_size=10_000, learning_rate=0, seed=0)
    model.policy.action_net.bias.data = torch.tensor([0.6, 0.1, 0.3]).log()
    shares = np.bincount(model.learn(1).rollout_buffer.actions.ravel()) / 10_000
    assert shares == pytest.approx([0.6, 0.1, 0.3], abs=0.02)

    model = FastPPO("MlpPolicy", pendulums(), n_steps=100, batch_size=2000, learning_rate=0, seed=0)
    model.policy.log_std.data.fill_(np.log(3))
    assert model.learn(1).rollout_buffer.actions.std() == pytest.approx(3, abs=0.2)


DQN_CASES = {
    "plain": (grid, {}, DenseNetwork),
    "several steps": (grid, {"n_steps": 4, "tau": 0.5} | net(activation_fn=nn.Tanh), DenseNetwork),
    "image": (lambda: grid(obs="grid"), {"n_steps": 2}, DenseNetwork),
    "wrappers": (lambda: VecNormalize(VecFrameStack(grid(), 2)), {"n_steps": 3}, DenseNetwork),
    "extractor": (grid, net(features_extractor_class=Normed), TorchNetwork),
}


@pytest.mark.parametrize("case", DQN_CASES)
def test_dqn_trains_to_sb3s_very_model(case):
    make_env, settings, computed_by = DQN_CASES[case]
    usual = {"buffer_size": 300, "batch_size": 270, "train_freq": 2, "gradient_steps": 2, "seed": 0}
    usual |= {"target_update_interval": 100, "exploration_fraction": 0.8, "learning_rate": 1e-3}
    ours, theirs = (
        kind("MlpPolicy", make_env(), **usual | net() | settings).learn(600, log_interval=None)
        for kind in (FastDQN, DQN)
    )
    assert type(ours._network()) is computed_by
    assert ours.replay_buffer.timeouts.any()
    assert (ours.replay_buffer.actions == theirs.replay_buffer.actions).all()
    assert_same_weights(ours, theirs)
    assert_same_gradients(ours, theirs)
    assert_same_logs(ours, theirs)


def small(kind, env=None, soap=False, **settings):
    sizes = {"n_steps": 16} if issubclass(kind, PPO) else {"train_freq": 1}
    model = kind("MlpPolicy", env or grid(32), batch_size=512, seed=0, **sizes | settings)
    if soap:
        model.soap_scale = 3
    return model


@pytest.mark.parametrize(("fast", "stock"), [(FastPPO, PPO), (FastDQN, DQN)])
def test_sb3_opens_the_model_and_trains_on(tmp_path, fast, stock):
    model = small(fast)
    if fast is FastPPO:
        share_layers(model)
    model.learn(512).save(tmp_path / "model")
    loaded = stock.load(tmp_path / "model", grid(32))
    assert set(vars(loaded)) <= set(vars(small(stock).learn(512)))
    assert_same_weights(model, loaded, atol=0)
    for state in (it.policy.optimizer.state_dict()["state"][0] for it in (model, loaded)):
        assert state["step"] == model._n_updates and state["exp_avg_sq"].any()
    loaded.learn(512)


@pytest.mark.parametrize("kind", [FastPPO, FastDQN])
@pytest.mark.parametrize("soap", [False, True])
def test_the_number_of_threads_does_not_change_the_model(kind, soap):
    models, usual = [], torch.get_num_threads()
    for threads in (1, 4):
        torch.set_num_threads(threads)
        models.append(small(kind, soap=soap).learn(1024))
        assert torch.get_num_threads() == threads
    torch.set_num_threads(usual)
    assert all(map(torch.equal, *(it.policy.parameters() for it in models)))


@pytest.mark.parametrize("kind", [FastPPO, FastDQN])
def test_the_model_is_the_same_where_a_c_long_has_32_bits(kind, monkeypatch):
    """So it has on Windows, and NumPy's legacy generator returns it."""
    usual = small(kind).learn(512)
    permutation, randint = np.random.permutation, np.random.randint
    monkeypatch.setattr(np.random, "permutation", lambda size: permutation(size).astype(np.int32))
    monkeypatch.setattr(
        np.random,
        "randint",
        lambda low, high=None, size=None, dtype=np.int32: randint(low, high, size, dtype),
    )
    assert_same_weights(small(kind).learn(512), usual, atol=0)


def test_a_callback_may_load_parameters_and_freeze_layers():
    model = small(FastPPO, n_epochs=1)
    start = copy.deepcopy(model.get_parameters())

    def meddle(callback):
        if model.num_timesteps == 1024:
            model.set_parameters(copy.deepcopy(start))
        if model.num_timesteps == 1536:
            model.policy.value_net.requires_grad_(False)
            start["frozen"] = model.policy.value_net.weight.clone()

    model.learn(2048, Calls(meddle))
    assert model.policy.optimizer.state[model.policy.action_net.weight]["step"] == 3
    assert torch.equal(model.policy.value_net.weight, start["frozen"])


def last_bias(model):
    return [*getattr(model.policy, "q_net", model.policy).parameters()][-1]


HOOKS = {
    "policy": lambda model, hook: getattr(model, "q_net", model.policy).register_forward_hook(hook),
    "every module": lambda model, hook: nn.modules.module.register_module_forward_hook(hook),
    "tensor": lambda model, hook: last_bias(model).register_hook(hook),
    "gradient": lambda model, hook: last_bias(model).register_post_accumulate_grad_hook(hook),
    "before a step": lambda model, hook: model.policy.optimizer.register_step_pre_hook(hook),
    "after a step": lambda model, hook: model.policy.optimizer.register_step_post_hook(hook),
    "every optimizer": lambda model, hook: register_optimizer_step_post_hook(hook),
}


@pytest.mark.parametrize(("fast", "stock"), [(FastPPO, PPO), (FastDQN, DQN)])
@pytest.mark.parametrize("place", HOOKS)
def test_a_hook_runs_as_often_as_in_sb3(fast, stock, place):
    def calls_under(kind):
        model, calls = small(kind), []
        with HOOKS[place](model, lambda *_: calls.append(1)):
            model.learn(256)
        return len(calls)

    assert calls_under(fast) == calls_under(stock) > 0


@pytest.mark.parametrize("kind", [FastPPO, FastDQN])
def test_a_hook_that_a_callback_adds_runs(kind):
    model, calls = small(kind), []

    def add_hook(callback):
        if model.num_timesteps == 800:
            assert model.is_dense
            last_bias(model).register_hook(calls.append)

    model.learn(1024, Calls(add_hook))
    assert calls


@pytest.mark.parametrize("kind", [FastPPO, FastDQN])
def test_an_extractor_without_weights_is_run_in_training_mode_for_each_update(kind):
    modes = []

    class Noisy(FlattenExtractor):
        def forward(self, observations):
            modes.append(self.training)
            return observations + self.training * torch.randn_like(observations)

    model = small(kind, **net(features_extractor_class=Noisy)).learn(512)
    assert modes.count(True) == model._n_updates > 0 and False in modes


def test_callbacks_see_what_sb3_shows_them():
    shown = []
    for kind in (FastPPO, PPO):
        small(kind, n_epochs=1).learn(1, Calls(lambda it: shown.append(dict(it.locals))))
    for name in ["obs_tensor", "actions", "values", "log_probs", "new_obs", "rewards", "dones"]:
        ours, theirs = shown[0][name], shown[-1][name]
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)


def test_what_is_not_sped_up_is_left_to_sb3():
    ours, theirs = (
        kind("MlpPolicy", pendulums(), n_steps=16, use_sde=True, n_epochs=1, seed=0).learn(1)
        for kind in (FastPPO, PPO)
    )
    assert_same_weights(ours, theirs, atol=0)


@pytest.mark.parametrize("kind", [FastPPO, FastDQN])
@pytest.mark.parametrize("soap", [False, True])
def test_a_reward_that_is_no_number_is_an_error_and_spares_the_weights(kind, soap):
    model = small(kind, soap=soap)
    with pytest.raises(ValueError, match="not finite"):
        model.learn(512, Calls(lambda it: it.locals["rewards"].fill(np.nan)))
    assert all(it.isfinite().all() for it in model.policy.parameters())


@pytest.mark.parametrize("inputs", [12, 600])
def test_soap_fits_outputs_that_move_together_where_adam_is_slow(inputs):
    """With 600 inputs, only the side of the outputs is turned."""
    rng, outputs = np.random.default_rng(0), 8
    axes = np.linalg.qr(rng.normal(size=(outputs, outputs))).Q
    curvature = axes * np.logspace(-4, 0, outputs) @ axes.T
    best, size = rng.normal(size=(outputs, inputs)), outputs * (inputs + 1)

    def distance_after(step):
        weights, gradient = np.zeros(size, np.float32), np.zeros(size, np.float32)
        for rate in np.linspace(0.05, 0, 300):
            errors = weights[: best.size].reshape(best.shape) - best
            gradient[: best.size] = (curvature @ errors).ravel()
            step(gradient, weights, float(rate))
        return np.abs(errors).mean()

    state = np.zeros((2, size), np.float32), np.zeros(1, np.float32)
    by_adam = distance_after(
        lambda *given: kernels.adam(*given[:2], *state, (given[2], 0.9, 0.99, 1e-7))
    )
    soap = Soap([np.array([[inputs, outputs, 0, LINEAR]])], size)
    assert distance_after(soap.step) < by_adam / 10


def test_soap_goes_on_where_it_stopped_and_leaves_a_plain_model(tmp_path):
    whole = small(FastPPO, soap=True).learn(1024)
    halves = small(FastPPO, soap=True).learn(512).learn(512, reset_num_timesteps=False)
    assert_same_weights(whole, halves, atol=0)
    by_adam = small(FastPPO).learn(1024)
    assert not torch.allclose(whole.policy.action_net.weight, by_adam.policy.action_net.weight)
    whole.save(tmp_path / "model")
    loaded = PPO.load(tmp_path / "model", grid(32))
    assert_same_weights(whole, loaded, atol=0)
    assert all(it.isfinite().all() for it in loaded.learn(512).policy.parameters())


@pytest.mark.parametrize("verbose", [0, 1])
def test_it_logs_as_sb3_does_but_leaves_no_folder(tmp_path, monkeypatch, capsys, verbose):
    monkeypatch.delenv("SB3_LOGDIR", raising=False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    model = small(FastPPO, verbose=verbose).learn(1)
    assert ("ep_rew_mean" in capsys.readouterr().out) == verbose
    assert not list(tmp_path.glob("SB3-*"))
    model.tensorboard_log = tmp_path
    assert model.learn(1).logger.dir == str(tmp_path / "PPO_1")


@pytest.mark.parametrize("outputs", [15, 16, 32, 48, 64, 80, 256, 272])
@pytest.mark.parametrize(("rows", "inputs"), [(1, 1), (40, 700), (301, 77)])
def test_a_layer_that_skips_zeros_has_the_right_outputs_and_gradient(rows, inputs, outputs):
    rng = np.random.default_rng(0)
    seen = rng.normal(size=(rows, inputs)).astype(np.float32) * (rng.random((rows, inputs)) < 0.05)
    weights, above = (
        rng.normal(size=outputs * size).astype(np.float32) for size in (inputs + 1, rows)
    )
    matrix, biases = weights[:-outputs].reshape(outputs, inputs), weights[-outputs:]
    gradient = np.full_like(weights, np.nan)
    layer = TowerPass(np.array([[inputs, outputs, 0, LINEAR]]), weights, gradient, rows)
    np.testing.assert_allclose(layer.forward(seen), seen @ matrix.T + biases, atol=1e-4)
    layer.outputs[:] = above = above.reshape(rows, outputs)
    layer.backward()
    np.testing.assert_allclose(gradient, [*(above.T @ seen).ravel(), *above.sum(0)], atol=1e-4)


def test_tanh_is_exact_to_float32():
    values = np.concatenate([np.linspace(-12, 12, 20_001), [1e30, -1e30]], dtype=np.float32)
    units, tower = np.empty_like(values), np.array([[1, 1, 0, TANH]])
    kernels.forward(tower, np.float32([1, 0]), values.reshape(-1, 1), units)
    np.testing.assert_allclose(units, np.tanh(values.astype(float)), rtol=5e-7)


def test_features_are_worked_out_again_if_a_callback_changes_the_observations():
    class Blinds(Calls):
        def _on_rollout_end(self):
            self.model.rollout_buffer.observations[:] = 0

    model = small(FastPPO, grid(32, obs="grid"))
    before = model.policy.mlp_extractor.policy_net[0].weight.clone()
    model.learn(1, Blinds(lambda it: None))
    assert torch.equal(model.policy.mlp_extractor.policy_net[0].weight, before)


def test_infos_that_are_made_on_demand_are_the_usual_ones():
    envs = grid(), grid()
    envs[1].has_lazy_infos = True
    for env in envs:
        env.seed(0), env.reset()
    steps = [[env.step(np.arange(20) % 3)[3] for env in envs] for _ in range(7)]
    for wanted, given in steps:
        for infos in (wanted, given):
            infos[-1]["mine"] = 1
            for index in range(0, 20, 2):
                infos[index].pop("episode", None), infos[index].pop("terminal_observation", None)
        assert len(given) == 20 and given[2] == wanted[2] and given[19]["mine"] == 1
        for copied in (list(given), given[:], copy.copy(given), copy.deepcopy(given)):
            assert type(copied[0]) is dict and copied[::2] == wanted[::2] and copied[-1]["mine"]
    assert not small(FastPPO).learn(1).env.has_lazy_infos
