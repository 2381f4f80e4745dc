import copy
import hashlib
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test
from stable_baselines3.common import env_checker

import snake_agents
import snake_env
from tests.arena.helpers import go_straight, staged
from tests.helpers import ARENA


@pytest.mark.parametrize(
    ("obs", "actions"),
    [
        ("rays", "discrete"),
        ("rays", "continuous"),
        ("sectors", "continuous"),
        ("pixels", "discrete"),
    ],
)
def test_the_ecosystems_checks(obs, actions):
    options = {"obs": obs, "actions": actions, "size": (400, 500), "max_steps": 80}
    check_env(gym.make(ARENA, **options).unwrapped, skip_render_check=obs != "rays")
    env_checker.check_env(gym.make(ARENA, **options))
    for respawn in (True, False):
        parallel_api_test(snake_env.parallel_env(ARENA, respawn=respawn, **options))
    parallel_seed_test(lambda: snake_env.parallel_env(ARENA, **options))


@pytest.mark.parametrize("gap", range(200, 218))
def test_heads_that_meet_both_die_at_the_highest_speed(gap):
    infos = go_straight(staged((200, 300, 0), (200 + gap, 300, 180), speed=9)[0])
    assert [(it["cause"], it["score"]) for it in infos.values()] == [("head_on", 0)] * 2


@pytest.mark.parametrize("shift", range(9))
def test_nothing_tunnels_through_a_body_and_its_owner_scores(shift):
    infos = go_straight(staged((270 + shift, 300, 0), (300, 340, 90), speed=9)[0])
    assert (infos["snake_0"]["cause"], infos["snake_1"]["kills"]) == ("snake", 1)


def test_a_dead_snake_comes_back_or_the_last_one_wins():
    env, _ = staged((580, 300, 0), (300, 200, 90))
    go_straight(env)
    assert env.agents == ["snake_0", "snake_1"] and env.board.snakes[0].alive
    env, _ = staged((580, 300, 0), (300, 200, 90), respawn=False)
    assert go_straight(env)["snake_1"] == {
        "score": 0,
        "is_success": True,
        "ate": 0,
        "kills": 0,
        "cause": "won",
    }
    assert not env.agents


def test_pixels_are_heading_up():
    picture = staged((300, 60, -90), (360, 120, 90), obs="pixels")[1]["snake_0"]
    assert picture[5, 32].tolist() == [0, 0, 128]  # the wall ahead
    assert picture[45, 32].tolist() == [0, 128, 0]  # its own body
    assert picture[48, 48].tolist() == [0, 255, 255]  # the rival's head


@pytest.mark.parametrize("angle", [-133, -47, 61])
def test_pixels_show_walls_wherever_they_are(angle):
    env, seen = staged((70, 85, angle), (400, 400, 90), obs="pixels")[:2]
    offsets = (np.arange(64) - 31.5) * env.game.config.sensor_radius / 16
    places = 70 + 85j + np.exp(1j * np.radians(angle)) * (1j * offsets - offsets[:, None])
    walls = (places.real < 0) | (places.imag < 0)
    assert walls.any() and ((seen["snake_0"][..., 2] == 128) == walls).all()


def test_the_debug_view_marks_triangles_bones_and_walls():
    poses = ((300, 40, -90), (330, 110, 90))
    for debug in (False, True):
        frame = staged(*poses, debug=debug, render_mode="rgb_array")[0].render()
        colours = set(map(tuple, frame.reshape(-1, 3).tolist()))
        assert [(255, 255, 0) in colours, (255, 0, 0) in colours] == [debug] * 2


@pytest.mark.parametrize("opponents", ["fuzzy", ["random", "hunter", "fuzzy"]])
@pytest.mark.parametrize("actions", ["discrete", "continuous"])
def test_all_adapters_play_the_same_game(opponents, actions):
    options = {"opponents": opponents, "actions": actions, "max_steps": 40, "size": 350}
    env, envs = (
        gym.make(ARENA, **options),
        gym.make_vec(ARENA, 2, autoreset_mode="SameStep", **options),
    )
    venv = snake_env.sb3.make_vec_env(ARENA, 3, seed=4, **options)
    env.reset(seed=4), envs.reset(seed=4), venv.reset(), env.action_space.seed(0)
    ends = set()
    for _ in range(300):
        action = env.action_space.sample()
        observation, reward, terminated, truncated, info = env.step(action)
        batch, sb3 = envs.step(np.array([action] * 2)), venv.step(np.array([action] * 3))
        assert (reward, terminated, truncated) == tuple(it[0] for it in batch[1:4])
        assert (sb3[2][0], sb3[3][0]["TimeLimit.truncated"]) == (terminated or truncated, truncated)
        if terminated or truncated:
            assert info["cause"] == batch[4]["final_info"]["cause"][0] == sb3[3][0]["cause"]
            ends.add((info["cause"] == "time", truncated))
            observation, _ = env.reset()
        np.testing.assert_array_equal([batch[0][0], sb3[0][0]], [observation] * 2)
    assert ends == {(True, True), (False, False)}


def test_the_built_in_opponent_is_the_fuzzy_agent_in_a_parallel_env():
    env, table = gym.make(ARENA), snake_env.parallel_env(ARENA)
    agents = [snake_agents.make("fuzzy", table, seat=seat) for seat in range(4)]
    observation, observations = env.reset(seed=1)[0], table.reset(seed=1)[0]
    for _ in range(100):
        np.testing.assert_array_equal(observation, observations["snake_0"])
        actions = {
            name: it.predict(observations[name])[0]
            for name, it in zip(table.agents, agents, strict=True)
        }
        observation, observations = env.step(actions["snake_0"])[0], table.step(actions)[0]


def test_an_object_is_called_once_a_step_on_a_flat_batch_of_its_seats():
    class Lefty:
        takes_batches = True

        def predict(self, observations, state=None, episode_start=None, deterministic=True):
            calls.append((observations.shape, episode_start.sum()))
            return np.ones(len(observations), int), None

    calls, envs = [], gym.make_vec(ARENA, 5, opponents=Lefty())
    envs.reset(seed=0)
    before = envs.board[4].snakes[3].angle
    envs.step(np.zeros(5, int)), envs.step(np.zeros(5, int))
    assert calls == [((15, 50), 15), ((15, 50), 0)]
    assert envs.board[4].snakes[3].angle == pytest.approx((before - np.radians(20)) % (2 * np.pi))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_its_opponents_memory(clone):
    env = gym.make(ARENA, opponents=["random", "hunter", "astar"]).unwrapped
    env.reset(seed=2), env.step(0)
    twin = clone(env)
    for _ in range(10):
        env.step(1), twin.step(1)
    assert env.get_state() == twin.get_state()


def test_rewinds_give_the_same_future():
    env, futures = gym.make(ARENA, opponents="random").unwrapped, []
    env.reset(seed=0)
    state = env.get_state()
    for _ in range(2):
        env.set_state(state)
        futures.append([env.step(1)[0] for _ in range(10)])
    np.testing.assert_array_equal(*futures)


def test_masks():
    env, _ = staged((300, 6.3, 0))
    assert env.action_masks()["snake_0"].tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 100}, "too small for 4 snakes"),
        ({"snakes": 300}, "too small for 300 snakes"),
        ({"speed": 20}, "speed must be from"),
        ({"opponents": "viper"}, "viper is no saved run .* hunter"),
        ({"opponents": ["fuzzy"]}, "need 3 opponents"),
        ({"opponents": 3}, "an agent must be"),
        ({"start_length": 300}, "start_length"),
        ({"sensor_radius": float("nan")}, "sensor_radius"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        gym.make(ARENA, **options)


@pytest.mark.parametrize("action", [[np.nan], [np.inf], [0, 0], 0.5, ["a"], None])
def test_a_bad_action_changes_nothing(action):
    env = gym.make(ARENA, actions="continuous").unwrapped
    table = snake_env.parallel_env(ARENA, snakes=2, actions="continuous")
    for it, actions in ((env, action), (table, {"snake_0": [1.0], "snake_1": action})):
        it.reset(seed=0)
        before = it.get_state()
        with pytest.raises((ValueError, TypeError), match="action"):
            it.step(actions)
        assert it.get_state() == before


def test_a_game_for_one_has_no_parallel_env():
    with pytest.raises(ValueError, match="one player"):
        snake_env.parallel_env("SnakeGrid-v0")


def test_pellets_that_are_eaten_at_once_come_back_in_the_recorded_order():
    env = gym.make(ARENA, size=400, food=2000).unwrapped
    env.reset(seed=0)
    assert max(env.step(1)[4]["ate"] for _ in range(15)) > 1
    assert hashlib.sha256(env.board.food.tobytes()).hexdigest()[:12] == "a817d1bc7850"


def test_a_recorded_game():
    """An ID's behaviour is frozen. If this fails, the change needs a new version of the ID."""
    env, digest = gym.make(ARENA, render_mode="ansi"), hashlib.sha256()
    env.reset(seed=2027)
    for step in range(1500):
        observation, *rest = env.step(step // 9 % 3)
        if rest[1]:
            digest.update(
                repr(((observation * 20).astype(int).tolist(), rest, env.render())).encode()
            )
            env.reset()
    assert digest.hexdigest()[:12] == "ffb80cee270d"
