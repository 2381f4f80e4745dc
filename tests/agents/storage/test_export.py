"""What `export` writes makes the model's moves."""

import json
import pickle
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import onnxruntime
import pytest
import torch
from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize, VecTransposeImage

from snake_agents import evaluate, export, train
from snake_agents.policies.net import load_net
from snake_agents.sources.parse import parse_agent
from snake_agents.storage.saved import options_in, stored_options
from snake_env.sb3 import BattleView, HeadCnn, make_vec_env
from snake_env.sb3.extractor import HeadView
from snake_env.support.checks import BadValue
from tests.helpers import ARENA, DATA, GRID, run_python

CONTINUOUS = {"env_id": ARENA, "actions": "continuous"}


def new(algo, wrap=lambda it: it, policy="MlpPolicy", network=None, env_id=GRID, **options):
    """With weights large enough for its moves to vary, and statistics from some play."""
    env = wrap(make_vec_env(env_id, 4, seed=0, **options))
    settings = {"buffer_size": 64} if algo in (DQN, QRDQN, SAC, TD3) else {}
    model = algo(
        policy, env, policy_kwargs={"net_arch": [8, 8]} | (network or {}), seed=0, **settings
    )
    for parameter in model.policy.parameters():
        parameter.data.normal_(0, 2 / parameter.shape[-1] ** 0.5 if parameter.dim() > 1 else 0.05)
    env.reset()
    for _ in range(10):
        env.step(np.array([env.action_space.sample() for _ in range(4)]))
    return model, env_id, options


DENSE = {
    "ppo, tanh": lambda: new(PPO),
    "relu, stacked and normalized": lambda: new(
        A2C, lambda it: VecNormalize(VecFrameStack(it, 2)), network={"activation_fn": torch.nn.ReLU}
    ),
    "normalized and stacked": lambda: new(DQN, lambda it: VecFrameStack(VecNormalize(it), 3)),
    "a number": lambda: new(DQN, network={"net_arch": []}, obs="tabular"),
    "stacked pixels": lambda: new(DQN, lambda it: VecFrameStack(it, 2), obs="pixels", size=6),
    "qr-dqn": lambda: new(QRDQN, network={"n_quantiles": 5}),
    "masks": lambda: new(MaskablePPO, size=6),
    "continuous ppo": lambda: new(PPO, **CONTINUOUS),
    "sac": lambda: new(SAC, **CONTINUOUS),
    "td3": lambda: new(TD3, **CONTINUOUS),
}
OTHER = {
    "LSTM": lambda: new(RecurrentPPO, policy="MlpLstmPolicy", network={"lstm_hidden_size": 8}),
    "ELU": lambda: new(PPO, network={"activation_fn": torch.nn.ELU}),
    "HeadView": lambda: new(
        PPO,
        lambda it: VecTransposeImage(VecFrameStack(it, 2, "first"), skip=True),
        "CnnPolicy",
        {"features_extractor_class": HeadView},
        obs="grid",
        size=6,
    ),
    "HeadView, pixels": lambda: new(
        DQN,
        policy="CnnPolicy",
        network={
            "features_extractor_class": HeadView,
            "features_extractor_kwargs": {"frame": (8, 8)},
        },
        obs="pixels",
        size=6,
    ),
    "BattleView": lambda: new(
        PPO,
        policy="CnnPolicy",
        network={"features_extractor_class": BattleView},
        env_id="SnakeBattle-v0",
        obs="planes",
    ),
    "HeadCnn": lambda: new(
        PPO,
        policy="CnnPolicy",
        network={
            "features_extractor_class": HeadCnn,
            "features_extractor_kwargs": {"frame": (8, 8)},
        },
        obs="grid",
        size=6,
    ),
}


def moves_of(model, env_id, options):
    """Steps of random play: the bare envs, what they show, who is new, and SB3's own moves."""
    bare, wrapped = make_vec_env(env_id, 4, **options), model.get_env()
    if normalizer := model.get_vec_normalize_env():
        normalizer.training = False
    bare.seed(1), wrapped.seed(1), bare.action_space.seed(1)
    raw, seen, state, starts, made = bare.reset(), wrapped.reset(), None, np.ones(4, bool), []
    for _ in range(40):
        masks = {"action_masks": bare.action_masks()} if isinstance(model, MaskablePPO) else {}
        moves, state = model.predict(seen, state, starts, deterministic=True, **masks)
        yield bare, raw, starts, moves
        made.append(moves)
        actions = np.array([bare.action_space.sample() for _ in range(4)])
        raw, (seen, _, starts, _) = bare.step(actions)[0], wrapped.step(actions)
    assert len(np.unique(made)) > 1


@pytest.mark.parametrize("name", DENSE)
def test_plain_weights_make_the_models_moves(name, tmp_path):
    model, env_id, options = DENSE[name]()
    board = {key: it for key, it in options.items() if key == "size"}
    loaded, player = parse_agent(export(model, tmp_path / "policy.npz"), env_id).load(board), None
    assert loaded.options.items() >= options.items()
    for envs, raw, _, moves in moves_of(model, env_id, options):
        player = player or loaded.make(envs)
        np.testing.assert_allclose(player.predict(raw)[0], moves, atol=1e-4)


@pytest.mark.parametrize("name", DENSE | OTHER)
def test_onnx_makes_the_models_moves(name, tmp_path):
    model, env_id, options = (DENSE | OTHER)[name]()
    session = onnxruntime.InferenceSession(export(model, tmp_path / "policy.onnx"))
    shapes = {it.name: (4, *it.shape[1:]) for it in session.get_inputs()}
    names = [it.name for it in session.get_outputs()]
    state = {it: np.zeros(shapes[it], np.float32) for it in shapes if f"next_{it}" in names}
    board = {key: value for key, value in options.items() if key == "size"}
    loaded, player = parse_agent(tmp_path / "policy.onnx", env_id).load(board), None
    for envs, raw, starts, moves in moves_of(model, env_id, options):
        player = player or loaded.make(envs)
        np.testing.assert_allclose(player.predict(raw)[0], moves, atol=1e-4)
        for kept in state.values():
            kept[starts] = 0
        masks = {"action_masks": envs.action_masks()} if "action_masks" in shapes else {}
        given = {"observation": raw} | masks | state
        results = dict(zip(names, session.run(None, given), strict=True))
        np.testing.assert_allclose(results["action"], moves, atol=1e-4)
        state = {it: results[f"next_{it}"] for it in state}
    (alone,) = session.run(["action"], {key: it[:1] for key, it in given.items()})
    np.testing.assert_allclose(alone, moves[:1], atol=1e-4)


@pytest.mark.parametrize("name", OTHER)
def test_what_plain_weights_cannot_hold_is_named(name, tmp_path):
    with pytest.raises(BadValue, match=rf"has (an )?{name.split(',')[0]}; export it to \.onnx"):
        export(OTHER[name]()[0], tmp_path / "policy.npz")
    assert not list(tmp_path.glob("*.npz"))


def test_a_policy_that_would_be_written_wrongly_is_refused(tmp_path):
    class Doubling(ActorCriticPolicy):
        def get_distribution(self, obs):
            return super().get_distribution(2 * obs)

    class Branching(FlattenExtractor):
        def forward(self, observations):
            return observations if len(observations) <= 2 else -observations

    with pytest.raises(BadValue, match="more than its layers"):
        export(new(PPO, policy=Doubling)[0], tmp_path / "policy.npz")
    with pytest.raises(BadValue, match="depends on its input"):
        export(new(PPO, network={"features_extractor_class": Branching})[0], tmp_path / "a.onnx")


def test_the_command_exports_a_stored_run(snake):
    run = DATA / "run-format-1"
    assert "policy.npz" in snake(f"export {run} --out policy.npz")
    ours, theirs = (evaluate(it, GRID, 8, win_score=50) for it in ("policy.npz", run))
    assert ours.steps.tolist() == theirs.steps.tolist()
    assert ours.mean_score > 30
    snake(f"export {run} --out policy.onnx")
    about = onnxruntime.InferenceSession("policy.onnx").get_modelmeta().custom_metadata_map
    assert json.loads(about["options"]) == {"obs": "lookahead", "actions": "relative"}
    assert "must end in .onnx or .npz" in snake(f"export {run} --out policy.pt")
    Path("folder.npz").mkdir()
    assert "is a folder" in snake(f"export {run} --out folder.npz")
    assert "plain weights already" in snake("export policy.npz --out other.onnx")
    assert "no run or model" in snake("export nowhere --out other.onnx")
    assert "no option" in snake(f"export {run} --out other.onnx --set out=1")


def test_a_bare_zip_needs_its_game(snake):
    PPO("MlpPolicy", gym.make(GRID, obs="grid", size=6), policy_kwargs={"net_arch": []}).save("a")
    assert "--game" in snake("export a.zip --out a.npz")
    assert "Wrote" in snake("export a.zip --out a.npz --game grid --set size=6")
    assert len(evaluate("a.npz", GRID, 2).scores) == 2
    with pytest.raises(BadValue, match="do not fit"):
        evaluate("a.npz", GRID, 2, size=12)
    with pytest.raises(BadValue, match="cannot play arena"):
        evaluate("a.npz", ARENA, 2)


@pytest.mark.parametrize(
    "change",
    [
        {"form": 3},
        {"form": {"activation": "elu"}},
        {"wrappers": [{}]},
        {"options": [1]},
        {"board": 3},
        {"env_id": "os:SnakeGrid-v0"},
        {"code": {"a.py": "?"}},
    ],
)
def test_damaged_weights_are_named(change, tmp_path):
    net, about = load_net(DATA / "net-format-2.npz")
    np.savez(
        tmp_path / "bad.npz",
        about=json.dumps(about | change),
        **{f"layer_{place}": it for place, it in enumerate(net.layers())},
    )
    with pytest.raises(BadValue, match=r"bad\.npz is not a saved net"):
        evaluate(tmp_path / "bad.npz", GRID, 1)


def test_stored_plain_weights_play_without_torch():
    code = f"""
        import sys, snake_agents
        report = snake_agents.evaluate({str(DATA / "net-format-2.npz")!r}, "grid", 20)
        print(report.mean_score > 10, "torch" in sys.modules)
    """
    assert run_python(code) == "True False"


def test_an_export_keeps_its_runs_board(tmp_path):
    run = train("walls", steps=200, out=tmp_path / "run", size=6, walls=3, progress=False)
    weights = export(run, tmp_path / "policy.npz")
    ours, theirs = (evaluate(agent, "walls", 8) for agent in (weights, run))
    assert ours.steps.tolist() == theirs.steps.tolist()
    assert ours.steps.tolist() != evaluate(weights, "walls", 8, size=12).steps.tolist()

    file = export(run, tmp_path / "policy.onnx")
    texts = onnxruntime.InferenceSession(file).get_modelmeta().custom_metadata_map
    stored = options_in(file, {key: json.loads(text) for key, text in texts.items()})
    assert stored.env_id == "SnakeGridWalls-v0"
    assert stored.usable() == stored_options(run).usable(skip=["rewards"])


@pytest.mark.parametrize("make", [gym.make, make_vec_env])
def test_a_live_models_export_keeps_its_board(make, tmp_path):
    model = PPO("MlpPolicy", make("SnakeGridWalls-v0", size=6, walls=3))
    ours = evaluate(export(model, tmp_path / "policy.npz"), "walls", 8)
    assert ours.steps.tolist() == evaluate(model, "walls", 8, size=6, walls=3).steps.tolist()


def test_a_stored_net_of_format_3_plays_its_board():
    report = evaluate(DATA / "net-format-3.npz", GRID, 20)
    same = evaluate(DATA / "net-format-3.npz", GRID, 20, size=6, food=2)
    assert report.steps.tolist() == same.steps.tolist() and report.mean_score > 10


@pytest.mark.parametrize(
    ("algo", "settings"),
    [
        (PPO, {"n_steps": 16, "n_epochs": 1}),
        (A2C, {}),
        (MaskablePPO, {"n_steps": 16, "n_epochs": 1}),
        (A2C, {"use_sde": True}),
        (SAC, {"learning_starts": 0, "buffer_size": 64, "batch_size": 8}),
    ],
)
def test_a_model_that_has_just_learnt_is_exported_and_learns_on(algo, settings, tmp_path):
    options = CONTINUOUS if algo is SAC or "use_sde" in settings else {"env_id": GRID}
    model = algo("MlpPolicy", make_vec_env(n_envs=4, **options), seed=0, **settings).learn(16)
    session = onnxruntime.InferenceSession(export(model, tmp_path / "policy.onnx"))
    observations = model.get_env().reset()
    masks = {"action_masks": np.ones((4, 3), bool)} if algo is MaskablePPO else {}
    (actions,) = session.run(["action"], {"observation": observations} | masks)
    np.testing.assert_allclose(actions, model.predict(observations, deterministic=True)[0], 0, 1e-4)
    model.learn(16)


def test_an_export_replaces_no_file_of_a_run_nor_its_source(snake):
    train(GRID, "neural", steps=99, out="small", progress=False)
    shutil.copytree(DATA / "run-format-1", "run")
    shutil.copy("run/model.zip", "model.onnx")
    Path("link.npz").symlink_to("small/net.npz")
    before = Path("small/net.npz").read_bytes()
    for out in ("small/net.npz", "link.npz", "run/net.npz"):
        assert "belongs to the run" in snake(f"export run --out {out}")
    assert "is the model" in snake("export model.onnx --out model.onnx --game grid")
    assert Path("small/net.npz").read_bytes() == before and not Path("run/net.npz").exists()
    for _ in range(2):
        assert "Wrote" in snake("export run --out run/policy.npz")


def test_an_onnx_file_plays_in_every_command(snake, tmp_path):
    model, *_ = new(PPO, lambda envs: VecFrameStack(envs, 2), env_id=ARENA, max_steps=9, snakes=2)
    export(model, tmp_path / "policy.onnx")
    (row,) = json.loads(snake("eval arena --agent policy.onnx --episodes 3 --json"))["agents"]
    expected = evaluate(model, ARENA, 3, snakes=2, max_steps=9)
    assert (row["board"], row["mean_score"]) == (expected.board, expected.mean_score)
    for line in (
        "duel arena policy.onnx fuzzy --seeds 1",
        "tournament arena policy.onnx fuzzy --seeds 1 --out results",
        "watch arena --tournament results --episode 0 --thoughts --record a.gif",
        "train arena --algo neural --steps 9 --set max_steps=9 --set opponents=policy.onnx",
    ):
        assert not snake(line).startswith("snake: "), line
    env = pickle.loads(pickle.dumps(gym.make(ARENA, opponents="policy.onnx")))
    assert env.reset(seed=0) and env.step(0)
    assert "trained on the arena game" in snake("eval grid --agent policy.onnx")
    Path("other.onnx").write_bytes(b"something else")
    assert "other.onnx is not a policy that" in snake("eval arena --agent other.onnx")
