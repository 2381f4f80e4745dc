"""SB3 zips open with nothing in them run, and damaged ones get one clear line."""

import base64
import io
import json
import pickle
import zipfile
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
import torch
from gymnasium import spaces
from sb3_contrib import QRDQN, TQC, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecNormalize

from snake_agents import evaluate
from snake_agents.storage import pickles
from snake_agents.storage.sb3.tensors import reading_optional
from snake_agents.storage.sb3.zips import load_model, save_model
from snake_agents.support.trust import NeedsTrust, trusting
from snake_env.sb3 import HeadCnn, SmallCnn, make_vec_env
from snake_env.sb3.extractor import HeadView
from snake_env.support.checks import BadValue

GRID, ARENA = "SnakeGrid-v0", "SerpentArena-v0"
SMALL = {"net_arch": [8]}
CONTINUOUS = {"env_id": ARENA, "actions": "continuous"}


def new(algo, policy="MlpPolicy", env_id=GRID, settings=None, network=SMALL, **options):
    settings = dict(settings or {})
    settings |= {"buffer_size": 64} if algo in (DQN, QRDQN, SAC, TD3, TQC) else {}
    env = make_vec_env(env_id, 2, **options)
    return algo(policy, env, policy_kwargs=dict(network), seed=0, **settings)


@pytest.fixture
def zipped(tmp_path):
    new(PPO).save(tmp_path / "model.zip")
    return tmp_path / "model.zip"


def rewrite(path, members=None, compression=zipfile.ZIP_STORED, **entries):
    """Replace members of a zip, and entries of its data with pickles."""
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    data = json.loads(files["data"])
    for key, value in entries.items():
        content = value if isinstance(value, bytes) else cloudpickle.dumps(value)
        data[key] = {":serialized:": base64.b64encode(content).decode()}
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in (files | {"data": json.dumps(data)} | (members or {})).items():
            if content is not None:
                archive.writestr(name, content)


class Touches:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


STOCK = {
    "ppo with lambdas": lambda: new(
        PPO,
        settings={"learning_rate": lambda left: left / 100, "clip_range": lambda left: 0.2},
        network={"net_arch": {"pi": [np.int64(8)], "vf": []}, "activation_fn": torch.nn.ELU},
    ),
    "ppo with gsde": lambda: new(PPO, settings={"use_sde": True}, **CONTINUOUS),
    "a2c on a number": lambda: new(A2C, obs="tabular"),
    "dqn": lambda: new(DQN, network=SMALL | {"optimizer_class": torch.optim.SGD}),
    "qr-dqn": lambda: new(QRDQN, network=SMALL | {"n_quantiles": 5}),
    "sac": lambda: new(SAC, **CONTINUOUS),
    "td3": lambda: new(TD3, **CONTINUOUS),
    "tqc": lambda: new(TQC, **CONTINUOUS),
    "maskable": lambda: new(MaskablePPO),
    "recurrent": lambda: new(RecurrentPPO, "MlpLstmPolicy", network={"lstm_hidden_size": 8}),
    "nature cnn": lambda: new(DQN, "CnnPolicy", obs="pixels"),
    "small cnn": lambda: new(
        A2C, "CnnPolicy", network={"features_extractor_class": SmallCnn}, obs="grid"
    ),
    "head view": lambda: new(
        DQN, "CnnPolicy", network={"features_extractor_class": HeadView}, obs="grid"
    ),
    "head cnn": lambda: new(
        A2C,
        "CnnPolicy",
        network={
            "features_extractor_class": HeadCnn,
            "features_extractor_kwargs": {"frame": (14, 14)},
        },
        obs="grid",
    ),
}


@pytest.mark.parametrize("name", STOCK)
def test_a_stock_zip_opens_with_no_unpickling_and_makes_its_moves(name, tmp_path, monkeypatch):
    model = STOCK[name]()
    model.save(tmp_path / "model.zip")
    for module in (pickle, cloudpickle):
        monkeypatch.setattr(module, "loads", lambda *_: pytest.fail("it was unpickled"))
    generator = torch.get_rng_state()
    policy = load_model(tmp_path / "model.zip").policy
    assert torch.equal(generator, torch.get_rng_state())
    assert type(policy) is type(model.policy)
    seen = np.array([model.observation_space.sample() for _ in range(20)])
    ours, theirs = (it.predict(seen, deterministic=True)[0] for it in (policy, model))
    np.testing.assert_array_equal(ours, theirs)


def test_what_playing_does_not_need_is_never_run(zipped, tmp_path):
    trap = Touches(tmp_path / "ran")
    rewrite(zipped, lr_schedule=trap, env=trap, policy_kwargs=SMALL | {"optimizer_class": trap})
    with trusting():
        assert len(evaluate(zipped, GRID, 2).scores) == 2
    assert not trap.path.exists()


@pytest.mark.parametrize("key", ["policy_class", "policy_kwargs", "observation_space"])
def test_code_where_it_is_needed_is_refused_and_not_run(key, zipped, tmp_path):
    trap = Touches(tmp_path / "ran")
    rewrite(zipped, **{key: {"net_arch": [trap]} if key == "policy_kwargs" else trap})
    with pytest.raises(NeedsTrust, match=f"{key}.*trust=True"):
        evaluate(zipped, GRID, 2)
    assert not trap.path.exists()


@pytest.mark.parametrize(
    "settings",
    [
        {"activation_fn": torch.nn.Linear},
        {"activation_fn": "torch.nn.modules.activation:ReLU"},
        {"features_extractor_kwargs": {"features_dim": torch.nn.ReLU}},
        {"net_arch": np.array([8], object)},
    ],
)
def test_a_class_is_allowed_only_in_its_own_place(settings, zipped):
    rewrite(zipped, policy_kwargs=SMALL | settings)
    with pytest.raises(NeedsTrust):
        load_model(zipped)


def test_a_users_own_extractor_opens_with_trust(tmp_path):
    class Doubled(FlattenExtractor):
        def forward(self, observations):
            return 2 * observations

    model = new(PPO, network=SMALL | {"features_extractor_class": Doubled})
    model.save(path := tmp_path / "model.zip")
    with pytest.raises(NeedsTrust, match="trust=True"):
        evaluate(path, GRID, 4)
    with trusting(), trusting(False):
        assert evaluate(path, GRID, 4).steps.tolist() == evaluate(model, GRID, 4).steps.tolist()
    with pytest.raises(NeedsTrust):
        evaluate(path, GRID, 4)


def test_tensors_with_code_in_them_are_refused_even_with_trust(zipped, tmp_path):
    trap, file = Touches(tmp_path / "ran"), io.BytesIO()
    torch.save({"weight": trap}, file)
    rewrite(zipped, {"policy.pth": file.getvalue()})
    with trusting(), pytest.raises(BadValue, match="more than tensors"):
        load_model(zipped)
    assert not trap.path.exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"policy_kwargs": {"net_arch": [30_000, 30_000]}}, "larger net"),
        ({"policy_kwargs": {"net_arch": [1] * 1500}}, "larger net"),
        ({"policy_kwargs": {"net_arch": [[[0] * 99] * 99] * 99}}, "too long"),
        ({"policy_kwargs": {"net_arch": [9]}}, "state_dict"),
        ({"policy_kwargs": b"\x80\x04}r\xff\xff\xff\x7f."}, "malformed"),
        ({"action_space": spaces.Discrete(10**7)}, "larger net"),
        ({"observation_space": spaces.Box(0, 255, (5, 1, 5000), np.uint8)}, "too large"),
        ({"observation_space": b"\x80\x04"}, "pickle"),
        ({"members": {"policy.pth": None}}, "lacks 'policy.pth'"),
        ({"members": {"policy.pth": b"junk"}}, "torch's format"),
        ({"members": {"data": "[]"}}, "not a Stable"),
        ({"members": {"wrappers.json": '{"wrappers": [{"wrapper": "Blur"}]}'}}, "does not know"),
        ({"compression": zipfile.ZIP_BZIP2}, "compression"),
    ],
)
def test_a_damaged_or_swollen_zip_is_named(changes, message, zipped):
    rewrite(zipped, **changes)
    with pytest.raises(BadValue, match=f"model.zip.*{message}|model.zip is {message}") as caught:
        load_model(zipped)
    assert "\n" not in str(caught.value)


def test_a_zip_that_unpacks_to_far_more_than_a_model_is_refused(zipped):
    rewrite(zipped, {"padding": bytes(10**8)}, zipfile.ZIP_DEFLATED)
    with pytest.raises(BadValue, match="too large"):
        load_model(zipped)


@pytest.mark.parametrize("share", [0, 0.5, 0.999])
def test_a_file_that_was_cut_short_is_named(share, zipped, tmp_path):
    torch.save([torch.zeros(99)], tensors := tmp_path / "pool.pt")
    for path in (zipped, tensors):
        path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(BadValue, match=f"{zipped.name} is not"):
        load_model(zipped)
    with pytest.raises(BadValue, match=f"{tensors.name} is not"), reading_optional(tensors, "one"):
        pass


def test_weights_that_are_not_finite_are_refused(tmp_path):
    model = new(DQN)
    next(model.policy.parameters()).data[0] = np.nan
    model.save(tmp_path / "model.zip")
    with pytest.raises(BadValue, match="not finite"):
        load_model(tmp_path / "model.zip")


@pytest.mark.parametrize("protocol", [3, 4, 5])
def test_arrays_are_read_in_each_form_that_numpy_pickles(protocol):
    table = np.arange(6.0).reshape(2, 3)
    turned = np.arange(24).reshape(2, 3, 4).transpose(2, 0, 1)
    for array in (
        turned,
        table,
        np.asfortranarray(table),
        table.astype(">i4"),
        table > 2,
        np.uint8(7),
    ):
        read = pickles.array(pickles.read_pickle(pickle.dumps(array, protocol)))
        np.testing.assert_array_equal(read, array, strict=True)


@pytest.mark.parametrize("algo", [PPO, SAC])
def test_a_checkpoint_restores_all_that_was_learned(algo, tmp_path):
    def build(seed):
        env = VecNormalize(make_vec_env(ARENA, 2, actions="continuous"))
        settings = {"n_steps": 4} if algo is PPO else {"learning_starts": 2, "buffer_size": 64}
        return algo("MlpPolicy", env, batch_size=8, policy_kwargs={**SMALL}, seed=seed, **settings)

    model, other = build(0).learn(8), build(1)
    save_model(model, tmp_path / "model.zip")
    load_model(tmp_path / "model.zip").restore(other)
    for name, theirs in model.get_parameters().items():
        ours = other.get_parameters()[name]
        torch.testing.assert_close(ours.get("state", ours), theirs.get("state", theirs))
    for name in ("obs_rms", "ret_rms"):
        np.testing.assert_equal(vars(getattr(other.env, name)), vars(getattr(model.env, name)))
    assert other.num_timesteps == 8
    assert getattr(other, "log_ent_coef", 0) == getattr(model, "log_ent_coef", 0)
    assert other.learn(8, reset_num_timesteps=False).num_timesteps == 16
    assert algo.load(tmp_path / "model.zip").num_timesteps == 8  # it is still a plain SB3 zip
