import copy
import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecTransposeImage

from snake_agents import evaluate, resume, train
from snake_agents.base.runs import read_record
from snake_agents.training.fast_ppo import FastPPO
from snake_env.sb3 import HeadCnn, make_vec_env
from tests.helpers import GRID

STORED_RUN = Path(__file__).parents[1] / "data" / "run-format-1"


@pytest.mark.parametrize(("algo", "kind", "steps"), [("ppo", PPO, 250_000), ("dqn", DQN, 400_000)])
def test_it_learns_and_saves_a_whole_run(tmp_path, algo, kind, steps):
    folder = train("grid", algo, steps=steps, seed=3, out=tmp_path / "run", size=6, progress=False)
    record = json.loads((folder / "run.json").read_text())
    assert (record["format"], record["seed"], record["options"]["size"]) == (2, 3, [6, 6])
    assert record["versions"]["torch"] == torch.__version__
    assert record["curve"][-1]["score"] > record["curve"][0]["score"]
    assert (folder / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert kind.load(folder / "model.zip").num_timesteps == record["steps"] >= steps
    assert (
        evaluate(folder, GRID, 50, size=6).mean_score > evaluate("greedy", GRID, size=6).mean_score
    )


def test_a_seed_gives_the_same_model(tmp_path):
    weights = [
        PPO.load(
            train(GRID, steps=20_000, seed=seed, out=tmp_path / name, progress=False) / "model.zip"
        ).policy.action_net.weight.detach()
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    ]
    assert torch.equal(weights[0], weights[1]) and not torch.equal(weights[0], weights[2])


@pytest.mark.parametrize("obs", ["ego", "grid", "tabular", "pixels"])
def test_every_observation_trains(tmp_path, obs):
    folder = train(GRID, "dqn", steps=5000, out=tmp_path, obs=obs, size=4, progress=False)
    assert len(evaluate(folder, GRID, 2, size=4).scores) == 2


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_stopped_is_whole_and_goes_on(tmp_path, sign):
    code = f"""
import snake_agents.training.trainer as trainer
trainer.CHECKPOINT_SECONDS = 0
trainer.train("grid", minutes=9, out={str(tmp_path)!r}, size=6, progress=False)
"""
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.DEVNULL) as process:
        try:
            while not (tmp_path / "run.json").exists() or read_record(tmp_path)["steps"] < 30_000:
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
    assert read_record(tmp_path)["steps"] == steps + 512
    with pytest.raises(ValueError, match="reached its goal"):
        resume(tmp_path)


@pytest.mark.parametrize(
    ("game", "algo", "more"),
    [
        ("grid", "maskable-ppo", {"tensorboard": True}),
        ("grid", "ppo", {"obs": "pixels", "size": (4, 7)}),
        ("grid", "ppo", {"obs": "tabular"}),
        ("grid", "dqn", {}),
        ("grid", "neural", {}),
        ("arena", "ppo", {"self_play": True}),
        ("arena", "ppo", {"self_play": True, "actions": "continuous"}),
        ("arena", "sac", {}),
        ("colony", "maskable-ppo", {"self_play": True, "max_steps": 20}),
        ("pursuit", "ppo", {"max_steps": 20}),
    ],
)
def test_every_kind_of_run_trains_resumes_and_plays(tmp_path, game, algo, more):
    recipe = {"envs": 16} | ({} if algo == "neural" else {"batch_size": 128})
    train(game, algo, steps=2500, out=tmp_path, recipe=recipe, progress=False, **more)
    resume(tmp_path, steps=5000, progress=False)
    record = read_record(tmp_path)
    assert 5000 <= record["steps"] < 5016 and record["recipe"]["envs"] == 16
    assert (tmp_path / "tensorboard").exists() == ("tensorboard" in more)
    if "self_play" in more:
        versions = torch.load(tmp_path / "pool.pt", weights_only=True)
        assert not torch.equal(versions[0]["action_net.weight"], versions[-1]["action_net.weight"])
    options = {key: more[key] for key in ("size", "max_steps") if key in more}
    report = evaluate(tmp_path, game, 20, **options)
    if (game, algo) == ("grid", "maskable-ppo"):  # unmasked, so raw a policy dies in a few steps
        assert report.steps.min() > 20


def test_the_lean_update_is_sb3s():
    models = []
    for kind in (PPO, FastPPO):
        env = make_vec_env(GRID, 8, size=4, max_episode_steps=5)
        models.append(
            kind(
                "MlpPolicy",
                env,
                n_steps=16,
                batch_size=128,
                n_epochs=6,
                ent_coef=0.1,
                learning_rate=0.01,
                seed=0,
            )
        )
    stock, lean = models
    for model in models:
        callback = model._setup_learn(128)[1]
    lean.collect_rollouts(lean.env, callback)
    buffer = stock.rollout_buffer = copy.deepcopy(lean.rollout_buffer)
    buffer.full = True
    values, logs, _ = stock.policy.evaluate_actions(
        torch.tensor(buffer.observations[3]), torch.tensor(buffer.actions[3, :, 0])
    )
    np.testing.assert_allclose(
        [values.detach().numpy()[:, 0], logs.detach().numpy()],
        [buffer.values[3], buffer.log_probs[3]],
        atol=1e-5,
    )
    assert not np.isin(buffer.rewards, (-1, 0, 1)).all()  # a truncated game is worth its value
    stock.train(), lean.train()
    assert stock.logger.name_to_value["train/clip_fraction"] > 0
    for one, other in zip(stock.policy.parameters(), lean.policy.parameters(), strict=True):
        torch.testing.assert_close(one, other, atol=2e-4, rtol=0)


@pytest.mark.parametrize("obs", ["grid", "pixels"])
def test_the_cnn_turns_the_board_to_face_up(obs):
    windows = []
    for level in (
        "....\n.H.*\n.^..\n....",
        "....\n.>H.\n....\n..*.",
        "....\n..v.\n*.H.\n....",
        ".*..\n....\n.H<.\n....",
    ):
        envs = make_vec_env(GRID, level=level, obs=obs)
        envs = VecTransposeImage(envs) if obs == "pixels" else envs
        window = HeadCnn(envs.observation_space, (6, 6)).turned(torch.tensor(envs.reset()) / 255)
        window[0, :, 4, 4] = 0  # the head's mark tells its heading on the board
        windows.append(window)
    assert windows[0][0, int(obs == "grid"), 4, 6] == 1
    assert all(torch.equal(it, windows[0]) for it in windows)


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
    ],
)
def test_bad_input_leaves_no_folder(tmp_path, arguments):
    with pytest.raises((ValueError, TypeError), match=next(iter(arguments)).replace("_", "-")):
        train(GRID, out=tmp_path / "run", **arguments)
    assert not (tmp_path / "run").exists()


def test_a_stored_run_of_format_1_still_plays():
    assert evaluate(STORED_RUN, GRID, 20).mean_score > 120


def test_a_stored_run_of_format_1_can_be_trained_further(tmp_path):
    folder, record = shutil.copytree(STORED_RUN, tmp_path / "run"), read_record(STORED_RUN)
    resume(folder, steps=record["steps"] + 20_000, progress=False)
    assert read_record(folder)["curve"][: len(record["curve"])] == record["curve"]
    assert evaluate(folder, GRID, 20).mean_score > 120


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
