import json
import shutil
from pathlib import Path

import pytest
import torch
from stable_baselines3 import DQN, PPO

from snake_agents import evaluate, train
from snake_agents.training.coach import Coach
from tests.helpers import GRID

STORED_RUN = Path(__file__).parents[1] / "data" / "run-format-1"


@pytest.mark.parametrize(("algo", "kind", "steps"), [("ppo", PPO, 250_000), ("dqn", DQN, 400_000)])
def test_it_learns_and_saves_a_whole_run(tmp_path, algo, kind, steps):
    folder = train("grid", algo, steps=steps, seed=3, out=tmp_path / "run", size=6, progress=False)
    record = json.loads((folder / "run.json").read_text())
    assert (record["format"], record["seed"], record["options"]["size"]) == (1, 3, [6, 6])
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


def test_ctrl_c_keeps_the_run(tmp_path, monkeypatch):
    def interrupt(coach):
        raise KeyboardInterrupt

    monkeypatch.setattr(Coach, "_on_rollout_end", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(GRID, out=tmp_path, progress=False)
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
    [{"algo": "sarsa"}, {"steps": 0}, {"minutes": 0}, {"steps": 1, "minutes": 1}, {"size": 1}],
)
def test_bad_input_leaves_no_folder(tmp_path, arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        train(GRID, out=tmp_path / "run", **arguments)
    assert not (tmp_path / "run").exists()


def test_a_stored_run_of_format_1_still_plays():
    assert evaluate(STORED_RUN, GRID, 20).mean_score > 120


@pytest.mark.parametrize(
    ("text", "message"), [('{"format": 99}', "newer"), ("{", "not valid JSON"), ("[]", "not a run")]
)
def test_a_bad_record_is_named(tmp_path, text, message):
    shutil.copytree(STORED_RUN, tmp_path / "run")
    (tmp_path / "run" / "run.json").write_text(text)
    with pytest.raises(ValueError, match=message):
        evaluate(tmp_path / "run", GRID)
