import gymnasium as gym
import numpy as np
import pytest

import snake_agents
from tests.helpers import PURSUIT


def targets_of(steps=1200, **options):
    """By step and board."""
    envs = gym.make_vec(PURSUIT, 8)
    agent, (observations, _), targets = (
        snake_agents.make("fuzzy", envs, **options),
        envs.reset(seed=0),
        [],
    )
    for _ in range(steps):
        observations = envs.step(agent.predict(observations)[0])[0]
        notes = agent.planner_state.memory.notes
        targets.append(np.where(notes["target"] >= 0, notes["mark"], -1))
    return np.array(targets)


def switches(targets):
    return ((targets[1:] != targets[:-1]) & (targets[1:] >= 0) & (targets[:-1] >= 0)).sum()


@pytest.mark.parametrize("scale", [0.37, 1000])
def test_scaled_weights_play_the_same_game(scale):
    usual = targets_of(distance=3, angle=2, time=-1)
    assert (usual == targets_of(distance=3 * scale, angle=2 * scale, time=-scale)).all()
    assert (usual != targets_of(distance=1, angle=2, time=3)).any()


def test_distance_alone_is_erratic_and_time_alone_tenacious():
    erratic, tenacious = targets_of(3600, angle=0, time=0), targets_of(3600, distance=0, angle=0)
    assert (tenacious >= 0).mean() > 0.5
    assert switches(erratic) > 1.5 * switches(tenacious)


def test_a_time_limit_makes_it_give_a_mouse_up():
    for targets in targets_of(distance=0, angle=0, max_time=0.5).T:
        starts = np.flatnonzero(np.diff(targets, prepend=-2))
        runs = [
            (it, at, end)
            for it, at, end in zip(targets[starts], starts, starts[1:], strict=False)
            if it >= 0
        ]
        assert max(end - at for _, at, end in runs) == 31
        assert not any(it in targets[end : end + 30] for it, at, end in runs if end - at == 31)


def test_an_angle_limit_rules_out_what_is_behind():
    envs = gym.make_vec(PURSUIT, 1)
    agent, (observations, _) = snake_agents.make("fuzzy", envs, max_angle=40), envs.reset(seed=0)
    angles = []
    for _ in range(600):
        observations = envs.step(agent.predict(observations)[0])[0]
        if (target := agent.planner_state.memory.notes["target"][0]) >= 0:
            angles.append(abs(agent.planner_state.tools.targets.angles[target]))
    assert 30 < max(angles) <= 40


@pytest.mark.parametrize("actions", ["discrete", "continuous"])
def test_the_patrol_laps_clockwise_from_any_start(actions):
    envs = gym.make_vec(PURSUIT, 200, mice=0, actions=actions)
    agent, (observations, _), track = snake_agents.make("patrol", envs), envs.reset(seed=0), []
    for _ in range(3000):
        observations = envs.step(agent.predict(observations)[0])[0]
        tanks = envs.batch.kernel_args.boards.entities[:, 0]
        track.append(tanks["x"] - 400 + 1j * (tanks["y"] - 240))
    settled = np.array(track[700:])
    turns = np.angle(settled[1:] / settled[:-1])  # y runs down, so clockwise is positive
    assert (turns > 0).all() and (turns.sum(axis=0) > 3.5 * np.pi).all()
    assert (np.maximum(abs(settled.real) - 340, abs(settled.imag) - 180) > -1).all()
