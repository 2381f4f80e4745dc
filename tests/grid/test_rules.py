import hashlib
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from scipy import ndimage, stats

from snake_env.grid.board import CLOCK_REWIND, EDGE
from tests.helpers import FORWARD, GRID, LEFT, RIGHT, careful_action, started


def test_the_cell_that_the_tail_leaves_is_free():
    env = started("v<.\n>H.\n..*")
    assert not env.step(LEFT)[2]
    assert env.render() == "vH.\n>^.\n..*"


def test_the_cell_before_the_tail_is_not():
    assert started("v<<\n>H.\n..*").step(LEFT)[4]["cause"] == "self"


def test_eating_the_last_cell_wins_at_once():
    _, reward, terminated, _, info = started("v<\nH*", rewards={"win": 5}).step(LEFT)
    assert (reward, terminated) == (6.0, True)
    assert info == {"score": 1, "is_success": True, "ate": True, "cause": "won"}


def test_a_move_into_the_neck_goes_forward_but_a_lone_head_reverses():
    long, lone = (started(level, actions="absolute") for level in (">H..*", ".H..*"))
    long.step(3), lone.step(3)
    assert (long.render(), lone.render()) == (".>H.*", "H...*")


def test_circling_starves_after_twice_the_cells():
    env = started("..*\n>H.")
    causes = [env.step(LEFT)[4].get("cause") for _ in range(12)]
    assert causes == [None] * 11 + ["starved"]


def test_a_meal_on_the_last_step_saves_a_starving_snake():
    env = started("....\nH.*.", patience=2)
    env.step(FORWARD)
    assert env.action_masks().tolist() == [True, False, False]
    assert not env.step(FORWARD)[2]


def test_masks_are_all_true_when_every_move_dies():
    assert started("*#.\n>H#\n.#.").action_masks().all()


def test_the_clock_is_wound_back_before_it_overflows():
    old, young = (started("....\n>>H.\n...*", patience=None) for _ in range(2))
    boards, shift = old.batch.kernel_args.boards, 2 * CLOCK_REWIND - 16
    boards.cells[(boards.cells > 0) & (boards.cells < EDGE)] += shift
    boards.state["clock"] += shift
    for _ in range(40):
        np.testing.assert_array_equal(old.step(LEFT)[0], young.step(LEFT)[0])
    assert old.render() == young.render()
    assert boards.state["clock"] < 2 * CLOCK_REWIND


@pytest.mark.parametrize(
    "level", ["....\n>H*.\n.#..", "\n".join([">H*" + "#" * 97] + ["#" * 99 + "."] * 6)]
)
def test_food_is_uniform(level):
    envs = gym.make_vec(GRID, 8000, level=level)
    envs.reset(seed=0)
    envs.step(np.zeros(8000, int))
    counts = Counter(board.food[0] for board in envs.board)
    assert len(counts) == level.count(".")
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize(
    "options",
    [
        {"size": 2},
        {"size": (2, 9), "start_length": 12},
        {"size": 5, "start_length": 24},
        {"size": 12, "start_length": 143},
        {"size": 3, "start_length": 1},
        {"walls": 40},
        {"walls": 10, "start_length": 30},
        {"level": "#..#\n.#..\n....", "start_length": 6},
        {"level": ".*", "start_length": 1},
    ],
)
def test_a_random_start_has_a_safe_move(options):
    envs = gym.make_vec(GRID, 300, **options)
    envs.reset(seed=0)
    assert {len(set(board.body)) for board in envs.board} == {options.get("start_length", 3)}
    _, _, terminated, _, info = envs.step(envs.action_masks().argmax(axis=1))
    assert (terminated == info["is_success"]).all()


@pytest.mark.parametrize(("size", "walls"), [(12, 12), (12, 45), ((4, 9), 6), (3, 1)])
def test_random_walls_leave_one_region_with_no_dead_end(size, walls):
    envs = gym.make_vec(GRID, 200, size=size, walls=walls)
    envs.reset(seed=0)
    for board in envs.board:
        free = ~board.walls
        exits = ndimage.convolve(
            free.astype(int), [[0, 1, 0], [1, 0, 1], [0, 1, 0]], mode="constant"
        )
        assert (board.walls.sum(), ndimage.label(free)[1], exits[free].min()) == (walls, 1, 2)
    assert len({board.walls.tobytes() for board in envs.board}) > 1


def test_body_order_is_exact_up_to_length_255():
    observation, _ = started(size=16, start_length=255, obs="grid").reset()
    assert sorted(observation[3][observation[3] > 0]) == list(range(1, 256))


def test_the_view_is_live_and_read_only():
    env = started(".#.*\n>H..")
    board = env.board
    env.step(FORWARD), env.step(RIGHT)
    assert (board.body, board.food, board.cause) == (((1, 2), (1, 1)), ((0, 3),), "wall")
    assert board.free_in.tolist() == [[0, 0, 0, 0], [0, 1, 2, 0]]
    with pytest.raises(ValueError, match="read-only"):
        board.walls[0, 0] = True
    with pytest.raises(AttributeError):
        board.score = 9


def test_a_board_takes_at_most_3_kb():
    kernel_args = started().batch.kernel_args
    assert sum(array.nbytes for array in (*kernel_args.boards, kernel_args.episodes)) <= 3000


@pytest.mark.parametrize(
    ("env_id", "expected"), [(GRID, "1c0eb3bb416b"), ("SnakeGridWalls-v0", "838916961d58")]
)
def test_recorded_games(env_id, expected):
    """An ID's behaviour is frozen. If this fails, the change needs a new version of the ID."""
    env, digest = gym.make(env_id, render_mode="ansi"), hashlib.sha256()
    env.reset(seed=2027)
    for step in range(3000):
        allowed = np.flatnonzero(env.unwrapped.action_masks())
        observation, *rest = env.step(allowed[step * step // 7 % len(allowed)])
        digest.update(repr(((observation * 997).round().tolist(), rest, env.render())).encode())
        if rest[1]:
            env.reset()
    assert digest.hexdigest()[:12] == expected


def test_approach_rewards_sum_to_the_first_distance_whatever_the_play():
    for seed in range(5):
        env = started("H....\n....*", seed, rewards={"approach": 1, "food": 0, "death": 0})
        rng, total = np.random.default_rng(seed), 0
        while not env.board.cause:
            total += env.step(careful_action(env, rng))[1]
        assert total == 5


@pytest.mark.parametrize("size", [(4, 6), (5, 7)])
def test_straying_is_an_odd_gap_to_the_edge_on_the_right(size):
    env, rng = (
        started(size=size, rewards={"food": 0, "death": 0, "stray": -1}),
        np.random.default_rng(0),
    )
    for _ in range(300):
        _, reward, terminated, *_ = env.step(careful_action(env, rng))
        (row, column), (height, width) = env.board.head, size
        gap = (width - 1 - column, height - 1 - row, column, row)[env.board.heading]
        assert reward == (0 if terminated else -(gap % 2))
        if terminated:
            env.reset()
