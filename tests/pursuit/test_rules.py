import gymnasium as gym
import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

import snake_agents
import snake_env
from tests.helpers import PURSUIT, digest_of_a_game
from tests.pursuit.referee import Referee


@pytest.mark.parametrize(
    ("tanks", "mice", "size", "steps"),
    [(3, 15, (300, 420), 700), (1, 4, 200, 700), (26, 60, (500, 900), 40)],
)
def test_against_the_referee(tanks, mice, size, steps):
    env = snake_env.parallel_env(PURSUIT, tanks=tanks, mice=mice, size=size, actions="continuous")
    observations, _ = env.reset(seed=1)
    agents = [snake_agents.make("fuzzy", env, seat=seat) for seat in range(tanks)]
    for _ in range(steps):
        referee = Referee(env.board)
        for seat, observation in enumerate(observations.values()):
            np.testing.assert_allclose(observation, referee.observation(seat, env.board), atol=1e-5)
        orders = [
            it.predict(seen)[0].astype(float)
            for it, seen in zip(agents, observations.values(), strict=True)
        ]
        observations, rewards, *_ = env.step(dict(zip(env.agents, orders, strict=True)))
        assert referee.check_step(orders, env.board) == list(rewards.values())
    assert sum(env.board.scores) > 0


def test_pettingzoos_checks():
    parallel_api_test(snake_env.parallel_env(PURSUIT, tanks=3, max_steps=50))
    parallel_seed_test(lambda: snake_env.parallel_env(PURSUIT, tanks=2))


def test_the_built_in_rival_is_the_rival_agent():
    options = {"tanks": 3, "actions": "continuous", "size": 400}
    envs = [gym.make(PURSUIT, opponents=it, **options).unwrapped for it in ("rival", "rival:")]
    for env in envs:
        env.reset(seed=3)
        for _ in range(100):
            env.step(np.zeros(2))
    assert envs[1].batch.opponents
    np.testing.assert_allclose(*(env.board.tanks.positions for env in envs), atol=0.01)


def test_in_a_crowd_mice_chase_and_avoid_each_other():
    for crowd in (False, True):
        env, moods = gym.make(PURSUIT, crowd=crowd).unwrapped, set()
        env.reset(seed=0)
        for _ in range(200):
            env.step(0)
            moods |= set(env.board.mice.moods)
        assert moods - {"calm", "scared"} == ({"social", "shy"} if crowd else set())


def test_any_entity_can_use_any_behaviour():
    env = gym.make(PURSUIT, behaviours={"calm": "chase", "scared": "chase"})
    env.reset(seed=0)
    assert sum(env.step(1)[1] for _ in range(300)) > 30


def test_a_plug_in_steers_within_the_limits():
    def spin(movers):
        movers.turn, movers.speed[:] = 9, 2 * movers.board

    envs = gym.make_vec(PURSUIT, 4, behaviours={"calm": spin})
    envs.reset(seed=0)
    before = [board.mice for board in envs.board]
    envs.step([0] * 4)
    for speed, old, board in zip((0, 2, 4, 4.25), before, envs.board, strict=True):
        np.testing.assert_allclose(board.mice.angles, (old.angles + 0.2) % (2 * np.pi))
        np.testing.assert_allclose(board.mice.speeds, speed)


@pytest.mark.parametrize("turn", [np.nan, [1, 2]])
def test_a_plug_in_that_sets_nonsense_is_stopped(turn):
    env = gym.make(PURSUIT, behaviours={"calm": lambda movers: setattr(movers, "turn", turn)})
    env.reset(seed=0)
    with pytest.raises(ValueError, match="one finite number"):
        env.step(0)


@pytest.mark.parametrize(
    "options",
    [
        {"tanks": 0},
        {"mice": -1},
        {"behaviours": {"calm": "nap"}},
        {"behaviours": {"glum": "chase"}},
        {"behaviours": len},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))[:-1]):
        gym.make(PURSUIT, **options)


def test_a_recorded_game():
    """An ID's behaviour is frozen. If this fails, the change needs a new version of the ID."""
    assert digest_of_a_game(PURSUIT, max_steps=100, tanks=2, crowd=True) == "c92308516900"
