"""Policies that draw their moves from their odds."""

import json

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO, SAC

from snake_agents import evaluate, export, train
from snake_agents.evaluation.shipping import Payload
from snake_agents.sources.parse import parse_agent
from snake_agents.storage.runs import read_record
from snake_env.sb3 import make_vec_env
from tests.helpers import ARENA, DATA, GRID


def played(agent, game=GRID, episodes=12, **options):
    report = evaluate(agent, game, episodes, max_episode_steps=80, **options)
    return report.steps.tolist(), report.scores.tolist(), report.sampled


def moves_of(model, game, **options):
    """Its sampled first moves on many copies of one board, and that board's observation."""
    envs = gym.make_vec(game, 4000, **options)
    seen, _ = envs.reset(seed=[0] * envs.num_envs)
    agent = parse_agent(model, game).load(options).make(envs)
    agent.set_sampling(True)
    return agent.predict(seen)[0], seen


def test_moves_are_drawn_with_the_policys_odds_and_masks(tmp_path):
    options = {"level": "...\n.>H\n..."}
    for kind, odds in ((PPO, [0.6, 0.3, 0.1]), (MaskablePPO, [0, 0.75, 0.25])):
        model = kind("MlpPolicy", make_vec_env(GRID, **options))
        model.policy.action_net.weight.data[:] = 0
        model.policy.action_net.bias.data[:] = torch.tensor([0.6, 0.3, 0.1]).log()
        model.save(tmp_path / "model.zip")
        for agent in (model, tmp_path / "model.zip"):
            moves, _ = moves_of(agent, GRID, **options)
            assert np.bincount(moves) / len(moves) == pytest.approx(odds, abs=0.03)


@pytest.mark.parametrize(("kind", "more"), [(PPO, {}), (SAC, {"buffer_size": 1})])
def test_continuous_moves_spread_as_sb3s_do(tmp_path, kind, more):
    model = kind("MlpPolicy", gym.make(ARENA, actions="continuous"), seed=0, **more)
    model.save(tmp_path / "model.zip")
    moves, seen = moves_of(tmp_path / "model.zip", ARENA, actions="continuous")
    shares = [0.1, 0.3, 0.5, 0.7, 0.9]
    theirs = np.quantile(model.predict(seen)[0], shares)
    assert np.quantile(moves, shares) == pytest.approx(theirs, abs=0.1) and moves.std() > 0.3


def test_a_run_plays_as_it_did_better_everywhere_unless_the_user_chooses(snake, tmp_path):
    # Blind to far food, its likeliest moves go round in circles.
    run = train(GRID, steps=20_000, obs="local", view=1, size=8, out="run", progress=False)
    record = read_record(run)
    last = record["curve"][-1]
    assert record["sampled"] and last["score"] == last["sampled_score"]
    assert last["score"] > last["deterministic_score"]
    sampled, likeliest = played(run), played(run, deterministic=True)
    assert sampled[2] and likeliest[2] is False and sampled[:2] != likeliest[:2]
    for same in (run / "model.zip", export(run, "a.npz"), export(run, "a.onnx")):
        assert played(same) == sampled and played(same, deterministic=True) == likeliest
    assert played(run, batch_size=5) == sampled != played(run, seed=1)
    assert played(run, episodes=3)[0] == sampled[0][:3]
    model = PPO.load(run / "model.zip")
    assert played(model, view=1, size=8) == (*likeliest[:2], None)
    assert played(model, view=1, size=8, deterministic=False) == sampled

    assert "run samples its moves" in snake("eval grid --agent run --episodes 2")
    rows = json.loads(snake("eval grid --agent run --agent safe --no-sample --episodes 2 --json"))
    assert {row["agent"]: row["sampled"] for row in rows["agents"]} == {"run": False, "safe": None}
    with Payload.of(
        [parse_agent(run, GRID).played(True)], {"view": 1}, is_remote=True
    ).opened() as sent:
        assert played(sent[0][0], view=1, size=8) == likeliest


@pytest.mark.parametrize("game", ["walls", ARENA, "colony"])
def test_the_shipped_policy_samples_when_asked(game):
    sampled, usual = (played("ppo", game, 4, deterministic=way) for way in (False, None))
    assert sampled[2] and usual[2] is None and sampled[:2] != usual[:2]
    assert sampled == played("ppo", game, 4, deterministic=False, batch_size=3)


def test_an_earlier_run_makes_its_likeliest_moves_and_a_q_network_has_no_choice():
    stored, values = DATA / "run-format-1", DQN("MlpPolicy", gym.make(GRID), buffer_size=1)
    assert played(stored) == (*played(stored, deterministic=True)[:2], None)
    assert played(values, deterministic=False) == played(values)
    with pytest.raises(TypeError, match="deterministic"):
        played(stored, deterministic="no")


class Told:
    def predict(self, observation, deterministic):
        return int(deterministic), None


def test_a_users_predict_is_told():
    circling, straight = played(Told()), played(Told(), deterministic=False)
    assert circling[:2] == played(lambda board: 1)[:2]
    assert straight[:2] == played(lambda board: 0)[:2] and straight[2]
