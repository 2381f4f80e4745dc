"""A run that starts from trained weights."""

import shutil

import gymnasium as gym
import pytest
import torch
from stable_baselines3 import DQN, PPO, TD3
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from snake_agents import evaluate, export, resume, train
from snake_agents.storage.runs import read_record
from snake_agents.storage.sb3.zips import load_model
from snake_agents.training import held_out
from snake_env.sb3 import make_vec_env
from tests.agents.storage.test_runs import NETWORK
from tests.helpers import ARENA, DATA, GRID

#: Too few steps for an update.
UNTRAINED = {"steps": 1, "progress": False}


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(held_out, "GAMES", 2)


def played(agent, game=GRID, **options):
    report = evaluate(agent, game, 8, max_episode_steps=60, **options)
    return report.steps.tolist(), report.scores.tolist()


@pytest.mark.parametrize(
    ("algo", "more"),
    [
        ("ppo", {"recipe": {"layers": (9,), "frames": 2}}),
        ("ppo", {"obs": "grid"}),
        ("recurrent-ppo", {"recipe": {"lstm_size": 8}}),
        ("qr-dqn", {"recipe": {"quantiles": 3, "activation": "elu"}}),
        ("neural", {"recipe": {"layers": (5,), "learning_rate": 0}}),
    ],
)
def test_a_run_starts_as_its_source_plays_on_another_board(algo, more):
    small = train(GRID, algo, out="small", steps=600, size=5, food=2, progress=False, **more)
    rate = {"recipe": {"learning_rate": 0}}
    large = train(GRID, init=small, size=7, seed=1, **rate, **UNTRAINED)
    record, before = read_record(large), read_record(small)
    assert record["algo"] == algo and record["options"] == before["options"] | {"size": [7, 7]}
    assert (record["init"]["name"], record["init"]["steps"]) == ("small", before["steps"])
    expected = played(small, size=7)
    shutil.rmtree(small)
    assert played(large) == played(resume(large, steps=100, progress=False)) == expected


@pytest.mark.parametrize("kind", [PPO, DQN])
def test_a_model_its_zip_and_its_plain_weights_all_start_a_run(kind):
    envs = VecNormalize(VecFrameStack(make_vec_env(GRID, 2, obs="local"), 2))
    shape = {"net_arch": {"pi": [7], "vf": [4, 4]}} if kind is PPO else {"net_arch": [7]}
    more = {"n_steps": 32} if kind is PPO else {"buffer_size": 99}
    model = kind("MlpPolicy", envs, policy_kwargs=shape, seed=0, **more).learn(64)
    model.save("model.zip"), envs.save("vecnormalize.pkl")
    for init in (model, "model.zip", export(model, "policy.npz")):
        run = train(GRID, init=init, obs="local", **UNTRAINED)
        recipe = read_record(run)["recipe"]
        assert (recipe["layers"], recipe["frames"], recipe["normalize"]) == ([7], 2, True)
        saved = load_model(run / "model.zip")
        assert envs.obs_rms.count < saved.wrappers[1].statistics.count
        ours, seen = saved.policy, torch.randn(50, *envs.reset().shape[1:])
        assert torch.equal(ours._predict(seen, True), model.policy._predict(seen, True))
        if kind is DQN:
            assert torch.equal(ours.q_net_target(seen), model.q_net(seen))


def test_the_shipped_policy_starts_a_run_and_stays_as_it_is_while_the_value_learns():
    run = train(GRID, init="ppo", size=6, steps=5000, recipe={"value_first": 1}, progress=False)
    assert played(run) == played("ppo", size=6)
    new = train(GRID, init="ppo", size=6, **UNTRAINED)
    before, after = (load_model(it / "model.zip").policy for it in (new, run))
    assert torch.equal(before.action_net.weight, after.action_net.weight)
    assert not torch.equal(before.value_net.weight, after.value_net.weight)


@pytest.mark.parametrize(("steps", "seed"), [(5000, 2), (20_000, 0), (20_000, 2), (100_000, 0)])
def test_a_good_policy_is_not_undone(snake, steps, seed):
    shutil.copytree(DATA / "run-format-1", "good")
    before = evaluate("good", GRID, 300, size=6).mean_score
    how = f"--steps {steps} --seed {seed} --episodes 1"
    snake(f"train grid --init good --set size=6 {how} --out better")
    assert evaluate("better", GRID, 300, deterministic=True).mean_score > 0.95 * before > 25
    assert "another init" in snake("train --resume better --init ppo --steps 200000")


@pytest.mark.parametrize(("game", "steps"), [("arena", 200_000), ("pursuit", 600_000)])
def test_a_short_run_does_not_undo_a_shipped_policy(game, steps):
    run = train(game, init="ppo", steps=steps, progress=False)
    assert evaluate(run, game, 100).mean_score > 0.85 * evaluate("ppo", game, 100).mean_score


def test_a_run_keeps_its_sources_network_and_a_best_response_gets_new_opponents(tmp_path):
    (tmp_path / "net.py").write_text(NETWORK.replace("import marking", ""))
    short = {"max_steps": 20, "opponents": "random", "recipe": {"network": "net.py:Net"}}
    first = train(ARENA, **short, **UNTRAINED)
    (tmp_path / "net.py").unlink()
    second = train(ARENA, "a2c", init=first, opponents=first, **UNTRAINED)
    third = train(ARENA, init=second, self_play=True, **UNTRAINED)
    expected = played(first, ARENA)
    shutil.rmtree(first), shutil.rmtree(second)
    assert played(third, ARENA, opponents="random") == expected
    assert read_record(third)["init"]["init"]["name"] == str(first)


def test_weights_that_do_not_fit_are_refused_and_leave_no_folder(tmp_path):
    good = DATA / "run-format-1"
    td3 = TD3("MlpPolicy", gym.make(ARENA, actions="continuous"), buffer_size=1)
    inside_out = PPO("MlpPolicy", VecFrameStack(VecNormalize(make_vec_env(GRID)), 2))
    for game, arguments, message in [
        (GRID, {"init": "astar"}, "astar has no weights"),
        (GRID, {"init": "nowhere"}, "no saved run"),
        (ARENA, {"init": good}, "trained on the grid game"),
        (GRID, {"init": good, "algo": "dqn"}, "fit ppo or maskable-ppo or a2c, not dqn"),
        (GRID, {"init": good, "obs": "ego"}, r"do not fit these options: .* \[\d+, 59\]"),
        (GRID, {"init": "ppo", "actions": "absolute"}, "do not fit these options"),
        (GRID, {"init": good, "recipe": {"layers": 3}}, r"do not fit layers=\(3,\)"),
        (GRID, {"init": good, "recipe": {"shared": True}}, "needs shared=False"),
        (ARENA, {"init": td3}, "no algo here trains"),
        (GRID, {"init": inside_out}, "through the wrappers"),
    ]:
        with pytest.raises(ValueError, match=message):
            train(game, out="run", **arguments)
    assert not (tmp_path / "run").exists()
