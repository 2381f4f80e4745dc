"""What `export` writes makes the model's moves."""

import json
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

from snake_agents import evaluate, export
from snake_agents.base.net import load_net
from snake_agents.base.specs import resolve_agent
from snake_env.engine.checks import BadValue
from snake_env.sb3 import HeadCnn, make_vec_env
from snake_env.sb3.extractor import HeadView
from tests.helpers import ARENA, GRID, run_python

DATA = Path(__file__).parents[2] / "data"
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
    spec, player = resolve_agent(export(model, tmp_path / "policy.npz"), env_id, board), None
    assert spec.options.items() >= options.items()
    for envs, raw, _, moves in moves_of(model, env_id, options):
        player = player or spec.make(envs)
        np.testing.assert_allclose(player.predict(raw)[0], moves, atol=1e-4)


@pytest.mark.parametrize("name", DENSE | OTHER)
def test_onnx_makes_the_models_moves(name, tmp_path):
    model, env_id, options = (DENSE | OTHER)[name]()
    session = onnxruntime.InferenceSession(export(model, tmp_path / "policy.onnx"))
    shapes = {it.name: (4, *it.shape[1:]) for it in session.get_inputs()}
    names = [it.name for it in session.get_outputs()]
    state = {it: np.zeros(shapes[it], np.float32) for it in shapes if f"next_{it}" in names}
    for envs, raw, starts, moves in moves_of(model, env_id, options):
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
    with pytest.raises(BadValue, match=rf"has (an )?{name}; export it to \.onnx"):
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
    assert len(evaluate("a.npz", GRID, 2, size=6).scores) == 2
    with pytest.raises(BadValue, match="do not fit"):
        evaluate("a.npz", GRID, 2)
    with pytest.raises(BadValue, match="cannot play arena"):
        evaluate("a.npz", ARENA, 2)


@pytest.mark.parametrize(
    "change", [{"form": 3}, {"form": {"activation": "elu"}}, {"wrappers": [{}]}, {"options": [1]}]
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
