"""Policies that see images, on boards of other sizes."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from snake_agents import evaluate, train
from snake_agents.sources.parse import parse_agent
from snake_env.sb3 import SmallCnn, make_vec_env
from snake_env.support.checks import BadValue
from tests.helpers import GRID


class Pooling(BaseFeaturesExtractor):
    def __init__(self, observation_space):
        super().__init__(observation_space, 4)
        self.layer = torch.nn.Conv2d(observation_space.shape[0], 4, 3)

    def forward(self, observations):
        return self.layer(observations).amax(dim=(2, 3))


def features_in_the_middle(run, side):
    """Of one position, far from the edges."""
    rows = ["." * side] * side
    rows[side // 2] = ">>H.*".center(side, ".")
    loaded = parse_agent(run, GRID).load({"level": "\n".join(rows)})
    env = gym.make(GRID, **loaded.options)
    agent = loaded.make(env)
    agent.predict(env.reset(seed=0)[0])
    policy = agent.actor.policy
    seen = policy.obs_to_tensor(agent._last_input.observations)[0] / 255
    extractor = getattr(policy, "q_net", policy).features_extractor
    if hasattr(extractor, "turned"):
        middle = slice(extractor._reach - 3, extractor._reach + 4)
        return extractor.turned(seen)[0, :, middle, middle].numpy()
    return extractor(seen)[0, :147].numpy()


CNN = {"network": "snake_env.sb3.extractor:HeadCnn", "network_options": {"frame": [14, 14]}}


@pytest.mark.parametrize(
    ("algo", "obs", "recipe"),
    [
        ("ppo", "grid", {}),
        ("dqn", "grid", {"frames": 2}),
        ("ppo", "pixels", {}),
        ("ppo", "pixels", {"frames": 2, **CNN}),
    ],
)
def test_a_run_sees_the_same_cells_on_any_size(tmp_path, algo, obs, recipe):
    options = {"obs": obs, "size": 12, "recipe": recipe, "patience": 9}
    run = train("grid", algo, steps=2, out=tmp_path / "run", progress=False, **options)
    usual = features_in_the_middle(run, 12)
    for side in (10, 19, 30):  # the pictures of the first two have the size of its own
        np.testing.assert_array_equal(features_in_the_middle(run, side), usual)
    assert len(evaluate(run, "grid", 3, size_range=(5, 20)).scores) == 3


def test_a_run_on_the_battles_planes_plays_any_size(tmp_path):
    run = train("battle", steps=2, obs="planes", out=tmp_path / "run", progress=False)
    for board in ({"size": (3, 4), "snakes": 2}, {"size": 19}, {"wrap": True}):
        assert len(evaluate(run, "battle", 2, **board).scores) == 2


def test_a_users_net_plays_other_sizes_unless_it_is_bound_to_its_own():
    def model(network):
        envs = make_vec_env(GRID, obs="grid", size=(6, 10))
        settings = {"n_steps": 8, "batch_size": 8, "n_epochs": 1}
        return PPO(
            "CnnPolicy", envs, policy_kwargs={"features_extractor_class": network}, **settings
        )

    pooling = model(Pooling).learn(8)
    assert len(evaluate(pooling, GRID, 2, size=15, patience=9).scores) == 2
    assert pooling.policy.observation_space.shape == (5, 8, 12)
    with pytest.raises(BadValue, match="no such spaces"):
        evaluate(model(SmallCnn), GRID, 1, size=(10, 6))
