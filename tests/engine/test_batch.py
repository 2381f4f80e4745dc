import gymnasium as gym
import numpy as np
import pytest

from snake_env.engine import rng
from snake_env.engine.batch import Batch
from snake_env.engine.quick_board import QuickBoard
from snake_env.engine.registry import make_game
from tests.helpers import ARENA, BATTLE, GRID


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        (GRID, {}),
        (BATTLE, {"opponents": "random"}),
        (ARENA, {"actions": "continuous", "max_steps": 20}),
    ],
)
def test_a_quick_board_plays_the_envs_games(env_id, options):
    env, batch = gym.make(env_id, **options), Batch(make_game(env_id, **options), 1)
    batch.reset([0])
    quick = QuickBoard(batch, observes=True)
    env.action_space.seed(0)
    for seed, state in zip((3, 4), rng.states_from((3, 4)).tolist(), strict=True):
        env.reset(seed=seed), quick.reset(seed, state)
        cause = 0
        while not cause:
            action = env.action_space.sample()
            _, reward, _, _, info = env.step(action)
            *results, cause = quick.step(action)
            assert results == [reward, info["score"]]
            assert str(quick.view) == str(env.unwrapped.board)
        assert env.unwrapped.causes[cause] == info["cause"]
        assert quick.is_success == info["is_success"]


def test_copying_the_position_arrays_gives_the_same_games():
    batch, other = (Batch(make_game(BATTLE), 2) for _ in range(2))
    batch.reset([0, 1]), batch.reset(chosen=np.array([True, False]))
    batch.step(batch.zero_actions(2), batch.new_outcome())
    for source, target in zip(batch.position_arrays(), other.position_arrays(), strict=True):
        target[:] = source
    assert other.reset_counts.tolist() == [2, 1] and other.episodes["steps"].tolist() == [1, 1]
    assert [other.get_state(board) for board in (0, 1)] == list(map(batch.get_state, (0, 1)))


def test_standings_have_a_score_for_each_seat():
    env = gym.make(BATTLE).unwrapped
    _, info = env.reset(seed=0)
    assert env.batch.standings().tolist() == [[info["score"]] * 4]
