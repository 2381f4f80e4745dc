import gymnasium as gym
import numpy as np
import pytest

from tests.helpers import GRID, started


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"size": 1}, ValueError, "size must be at least 2"),
        ({"size": (12, 257)}, ValueError, "size must be at most 256"),
        ({"size": (3, 4, 5)}, ValueError, "size must be one side"),
        ({"size": 12.0}, TypeError, "size must be a whole number"),
        ({"walls": -1}, ValueError, "walls"),
        ({"walls": 120}, ValueError, "walls=120 is too many"),
        ({"walls": 500}, ValueError, "walls=500 is too many"),
        ({"size": (2, 3), "walls": 1}, ValueError, "dead end"),
        ({"food": 0}, ValueError, "food"),
        ({"food": True}, TypeError, "food"),
        ({"grow": "no"}, TypeError, "grow must be True or False"),
        ({"start_length": 0}, ValueError, "start_length"),
        ({"start_length": 144}, ValueError, "start_length=144 .* 143"),
        ({"patience": 0}, ValueError, "patience"),
        ({"win_score": 0}, ValueError, "win_score"),
        ({"obs": "rays"}, ValueError, "obs must be one of ego"),
        ({"actions": 3}, ValueError, "actions must be one of"),
        ({"rewards": {"fod": 1}}, ValueError, "'fod'"),
        ({"rewards": {"food": float("nan")}}, ValueError, "finite"),
        ({"rewards": 1}, TypeError, "rewards must be a dict"),
        ({"level": 1.5}, TypeError, "level must be"),
        ({"layout": "cave"}, ValueError, "layout must be one of maze"),
        ({"layout": "maze", "size": (4, 9)}, ValueError, "at least 5"),
        ({"layout": "maze", "size_range": (4, 9)}, ValueError, "at least 5"),
        ({"layout": "maze", "start_length": 9}, ValueError, "at most 8"),
        ({"layout": "maze", "start_level": 2**31 - 1, "num_levels": 2}, ValueError, "at most 1"),
        ({"num_levels": 5}, ValueError, "need a layout"),
        ({"size_range": 8}, ValueError, "least, most"),
        ({"size_range": (9, 8)}, ValueError, "least side first"),
        ({"size_range": (4, 12), "walls": 12}, ValueError, "too many for a 4x4"),
        ({"sticky": 1.5}, ValueError, "sticky must be from 0 to 1"),
        ({"show_food_every": 0}, ValueError, "show_food_every must be at least 1"),
        ({"view": 0}, ValueError, "view must be at least 1"),
        ({"sise": 3}, TypeError, "no option 'sise'; its options are size"),
    ],
)
def test_a_bad_option_is_named(options, error, message):
    with pytest.raises(error, match=message):
        gym.make(GRID, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_envs": 0}, "at least 1"),
        ({"num_envs": 10**9}, "at most"),
        ({"num_envs": 10**6, "size": 256}, "the limit is 4 GiB"),
        ({"autoreset_mode": "later"}, "autoreset_mode"),
        ({"max_episode_steps": 0}, "max_episode_steps"),
        ({"render_mode": "svg"}, "render_mode"),
    ],
)
def test_a_bad_batch_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        gym.make_vec(GRID, **options)


def test_the_walls_id_has_walls_and_three_foods():
    env = gym.make("SnakeGridWalls-v0")
    env.reset(seed=0)
    assert (env.unwrapped.board.walls.sum(), len(env.unwrapped.board.food)) == (12, 3)


def test_the_grid_observation_shows_the_walls_of_each_episodes_own_level():
    env = started(size=4, obs="grid")
    for level in (">H.*\n....\n....\n....", ">H.*\n....\n.#..\n....", ">H.*\n....", None):
        env.reset(options={"level": level})
        walls, (height, width) = np.full((6, 6), 255), env.board.size
        walls[1 : height + 1, 1 : width + 1] = 255 * env.board.walls
        np.testing.assert_array_equal(env.step(0)[0][0], walls)
