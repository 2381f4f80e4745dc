import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import pytest
import torch
from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC

from snake_agents import evaluate, resume, train
from snake_agents.storage.runs import read_record
from snake_agents.storage.sb3.zips import load_model
from snake_agents.training import held_out
from tests.helpers import DATA, GRID

STORED_RUN = DATA / "run-format-1"
KINDS = {
    "ppo": PPO,
    "maskable-ppo": MaskablePPO,
    "recurrent-ppo": RecurrentPPO,
    "a2c": A2C,
    "dqn": DQN,
    "qr-dqn": QRDQN,
    "sac": SAC,
}


def with_one_env(folder, **settings):
    """As a user of SB3 alone would open a run, to train it further."""
    record = read_record(folder)
    env = gym.make(record["env_id"], **record["options"])
    return KINDS[record["algo"]].load(folder / "model.zip", env=env, **settings)


@pytest.mark.draws_curves
@pytest.mark.parametrize("algo", ["ppo", "dqn"])
def test_it_learns_and_saves_a_whole_run(tmp_path, algo):
    steps = 100_000
    folder = train("grid", algo, steps=steps, seed=3, out=tmp_path / "run", size=4, progress=False)
    record = json.loads((folder / "run.json").read_text())
    assert (record["format"], record["seed"], record["options"]["size"]) == (2, 3, [4, 4])
    assert torch.__version__.startswith(record["versions"]["torch"])
    assert (folder / "curve.png").read_bytes().startswith(b"\x89PNG")
    score = evaluate(folder, GRID, 200).mean_score
    assert score > evaluate("greedy", GRID, size=4).mean_score
    assert record["training_curve"][-1]["score"] > record["training_curve"][0]["score"]
    last = record["curve"][-1]
    assert last["steps"] == record["steps"] and last["score"] == pytest.approx(score, rel=0.2)
    model = with_one_env(folder, **({"n_steps": 512} if algo == "ppo" else {}))
    assert model.num_timesteps == record["steps"] >= steps
    assert evaluate(model.learn(500), GRID, 200, size=4).mean_score > 0.9 * score


def test_a_seed_gives_the_same_model(tmp_path):
    weights = [
        PPO.load(
            train(GRID, steps=3000, seed=seed, out=tmp_path / name, progress=False) / "model.zip"
        ).policy.action_net.weight.detach()
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    ]
    assert torch.equal(weights[0], weights[1]) and not torch.equal(weights[0], weights[2])


@pytest.mark.parametrize("obs", ["ego", "grid", "tabular", "pixels"])
def test_every_observation_trains(tmp_path, obs):
    folder = train(GRID, "dqn", steps=1500, out=tmp_path, obs=obs, size=4, progress=False)
    assert DQN.load(folder / "model.zip")._n_updates > 0
    assert len(evaluate(folder, GRID, 2, size=4).scores) == 2


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_stopped_is_whole_and_goes_on(tmp_path, sign):
    code = f"""
from snake_agents.training import session
from snake_agents.training import trainer
session.CHECKPOINT_SECONDS = 0
adam = {{"soap_scale": 0}}  # SOAP's state is not saved
trainer.train("grid", minutes=9, out={str(tmp_path)!r}, size=6, recipe=adam, progress=False)
"""
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.DEVNULL) as process:
        try:
            while not (tmp_path / "run.json").exists() or read_record(tmp_path)["steps"] < 60_000:
                assert process.poll() is None
                time.sleep(0.05)
            with pytest.raises(ValueError, match="another process"):
                resume(tmp_path)
        finally:
            process.send_signal(sign)
    before, steps = PPO.load(tmp_path / "model.zip"), read_record(tmp_path)["steps"]
    resume(tmp_path, steps=steps + 1, progress=False)
    after = PPO.load(tmp_path / "model.zip")
    assert torch.equal(before.policy.action_net.weight, after.policy.action_net.weight)
    assert after.policy.optimizer.state_dict()["state"][0]["step"] > 20
    assert read_record(tmp_path)["steps"] == steps + read_record(tmp_path)["recipe"]["envs"]
    with pytest.raises(ValueError, match="reached its goal"):
        resume(tmp_path)


@pytest.mark.parametrize(
    ("game", "algo", "more"),
    [
        ("grid", "maskable-ppo", {"tensorboard": True}),
        ("grid", "ppo", {"obs": "pixels", "size": (4, 7)}),
        ("grid", "ppo", {"obs": "tabular"}),
        ("grid", "dqn", {}),
        ("grid", "qr-dqn", {}),
        ("grid", "a2c", {}),
        ("grid", "neural", {}),
        ("arena", "ppo", {"self_play": True}),
        ("arena", "ppo", {"self_play": True, "actions": "continuous"}),
        ("arena", "recurrent-ppo", {"self_play": True, "max_steps": 20}),
        ("arena", "sac", {"max_steps": 50}),
        ("colony", "maskable-ppo", {"self_play": True, "max_steps": 20}),
        ("pursuit", "ppo", {"max_steps": 20}),
    ],
)
def test_every_kind_of_run_trains_resumes_and_plays(tmp_path, game, algo, more):
    recipe = {"envs": 16} | ({} if algo in ("neural", "a2c") else {"batch_size": 128})
    train(game, algo, steps=1200, out=tmp_path, recipe=recipe, progress=False, **more)
    resume(tmp_path, steps=2400, progress=False)
    record = read_record(tmp_path)
    assert 2400 <= record["steps"] < 2416 and record["recipe"]["envs"] == 16
    assert (tmp_path / "tensorboard").exists() == ("tensorboard" in more)
    if "self_play" in more:
        versions = torch.load(tmp_path / "pool.pt", weights_only=True)
        assert not torch.equal(versions[0]["action_net.weight"], versions[-1]["action_net.weight"])
    options = {key: more[key] for key in ("size", "max_steps") if key in more}
    report = evaluate(tmp_path, game, 20, max_episode_steps=50, **options)
    if (game, algo) == ("grid", "maskable-ppo"):  # unmasked, so raw a policy dies in a few steps
        assert report.steps.min() > 20


@pytest.mark.parametrize("algo", KINDS)
def test_sb3_alone_trains_any_saved_model_on_gently(tmp_path, algo):
    game = ("arena", {"max_steps": 20}) if algo == "sac" else ("grid", {"size": 4})
    train(game[0], algo, steps=1, out=tmp_path, progress=False, **game[1])
    model = with_one_env(tmp_path, **({"n_steps": 128, "batch_size": 128} if "ppo" in algo else {}))
    before = model.policy.parameters_to_vector()
    # With the recipe's settings, the first update alone moves some weight further.
    assert 0 < abs(model.learn(100).policy.parameters_to_vector() - before).max() < 5e-4


@pytest.mark.parametrize(("obs", "shape"), [("grid", (15, 6, 6)), ("pixels", (9, 84, 84))])
def test_stacked_images_keep_their_channels(tmp_path, obs, shape):
    recipe = {"frames": 3, "normalize": True, "envs": 8, "batch_size": 8}
    train(GRID, "dqn", steps=100, out=tmp_path, obs=obs, size=4, recipe=recipe, progress=False)
    assert load_model(tmp_path / "model.zip").policy.observation_space.shape == shape
    assert len(evaluate(tmp_path, GRID, 2).scores) == 2


def test_no_run_is_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = [train("grid", minutes=1e-4, progress=False) for _ in range(2)]
    assert folders == [Path("runs/grid-ppo-1"), Path("runs/grid-ppo-2")]
    with pytest.raises(ValueError, match="already exists"):
        train("grid", out=folders[0])


def test_a_run_outlives_its_level_file(tmp_path):
    level = tmp_path / "level.txt"
    level.write_text(">H..\n....")
    folder = train(GRID, steps=1, out=tmp_path / "run", level=level, progress=False)
    assert json.loads((folder / "run.json").read_text())["options"]["level"] == [">H..\n...."]


@pytest.mark.parametrize(
    "arguments",
    [
        {"algo": "sarsa"},
        {"steps": 0},
        {"minutes": 0},
        {"steps": 1, "minutes": 1},
        {"size": 1},
        {"recipe": {"speed": 1}},
        {"self_play": True},
        {"device": "cuda:99"},
        {"device": "abacus"},
        {"device": "cuda", "algo": "neural"},
    ],
)
def test_bad_input_leaves_no_folder(tmp_path, arguments):
    with pytest.raises((ValueError, TypeError), match=next(iter(arguments)).replace("_", "-")):
        train(GRID, out=tmp_path / "run", **arguments)
    assert not (tmp_path / "run").exists()


def test_a_stored_run_of_format_1_still_plays():
    assert evaluate(STORED_RUN, GRID, 20).mean_score > 120


def test_a_stored_run_of_format_1_can_be_trained_further(tmp_path, monkeypatch):
    monkeypatch.setattr(held_out, "GAMES", 2)  # this policy's games are long
    folder, record = shutil.copytree(STORED_RUN, tmp_path / "run"), read_record(STORED_RUN)
    resume(folder, steps=record["steps"] + 20_000, progress=False)
    assert read_record(folder)["curve"][: len(record["curve"])] == record["curve"]
    assert evaluate(folder, GRID, 20).mean_score > 120
    assert evaluate(with_one_env(folder).learn(2048), GRID, 5).mean_score > 120


def test_a_run_that_does_not_fit_is_told_why():
    with pytest.raises(ValueError, match="trained on the grid game, and cannot play arena"):
        evaluate(STORED_RUN, "arena")


@pytest.mark.parametrize(
    ("text", "message"), [('{"format": 99}', "newer"), ("{", "not valid JSON"), ("[]", "not a run")]
)
def test_a_bad_record_is_named(tmp_path, text, message):
    shutil.copytree(STORED_RUN, tmp_path / "run")
    (tmp_path / "run" / "run.json").write_text(text)
    with pytest.raises(ValueError, match=message):
        evaluate(tmp_path / "run", GRID)
