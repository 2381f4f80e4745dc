"""Levels by number, and their weights."""

import gymnasium as gym
import numpy as np
import pytest

from snake_agents import evaluate, train
from tests.helpers import GRID, started


def shares(envs, **options):
    numbers, counts = np.unique(envs.reset(seed=0, options=options)[1]["level"], return_counts=True)
    return pytest.approx(dict(zip(numbers, counts / envs.num_envs, strict=True)), abs=0.03)


def test_levels_are_drawn_by_their_weights():
    envs = gym.make_vec(GRID, 4000, layout="maze", start_level=7, num_levels=3, size=5)
    envs.set_options(level_weights=[0, 1, 3])
    assert shares(envs) == {8: 0.25, 9: 0.75}
    envs.set_options(level=[3, 7, 2**31 - 1, 4], level_weights=np.array([1e300, 1e300, 8e300, 0]))
    assert shares(envs, level=[1, 2]) == {1: 0.5, 2: 0.5}
    assert shares(envs) == {3: 0.1, 7: 0.1, 2**31 - 1: 0.8}
    envs.set_options(level=range(2))
    assert shares(envs) == {0: 0.5, 1: 0.5}
    envs.set_options(level=[">H.", ">H.."], level_weights=[1, 4])
    assert shares(envs) == {-1: 1}
    assert np.mean([board.size[1] for board in envs.board]) == pytest.approx(3.8, abs=0.03)


def test_a_number_gives_one_game_however_it_is_asked_for():
    envs, numbers = gym.make_vec(GRID, 3, layout="rooms"), [40, 0, 7]
    assert envs.reset(seed=5, options={"levels": numbers})[1]["level"].tolist() == numbers
    for index, number in enumerate(numbers):
        counted = started(seed=5 + index, layout="rooms", start_level=number, num_levels=1)
        listed = started([number], seed=5 + index, layout="rooms")
        assert str(envs.board[index]) == str(counted.board) == str(listed.board)
        assert listed.step(0)[4]["level"] == number
    envs.reset(options={"levels": [1, 2, 3], "reset_mask": np.array([False, True, False])})
    assert [board.level for board in envs.board] == [40, 2, 7]
    assert "level" not in started("ring").step(0)[4]


def test_a_run_keeps_its_layout_when_it_is_tested_on_other_numbers(tmp_path):
    options = {"layout": "maze", "size": 7, "level": [1, 2], "level_weights": [1, 2]}
    run = train(GRID, "neural", steps=1, out=tmp_path, progress=False, **options)
    for given, expected in [
        ({}, "level=1,2, layout=maze, level_weights=1,2"),
        ({"level": [8, 9]}, "layout=maze, level=8,9"),
        ({"start_level": 50}, "layout=maze, start_level=50"),
    ]:
        assert evaluate(run, GRID, 1, **given).board == f"{GRID}, size=(7, 7), {expected}"


@pytest.mark.parametrize(
    ("options", "reset", "message"),
    [
        ({"layout": None, "level": 3}, {}, "need a layout"),
        ({"layout": None}, {"levels": [1, 2]}, "need a layout"),
        ({"level": [1, "ring"]}, {}, "flat list of whole numbers"),
        ({"level": [1, [2]]}, {}, "flat list of whole numbers"),
        ({"level": [-1]}, {}, "from 0 to"),
        ({}, {"level": [2**31]}, "from 0 to"),
        ({}, {"level": range(0)}, "must hold 1 to"),
        ({}, {"levels": [1.0, 2.0]}, "whole numbers"),
        ({}, {"levels": [1, 2, 3]}, "each of 2 boards"),
        ({}, {"levels": [1, 2], "level": 1}, "not both"),
        ({"level_weights": [1]}, {}, "give level or num_levels"),
        ({"num_levels": 2**31, "level_weights": [1]}, {}, "as many"),
        *(({"level": [1, 2], "level_weights": [0, bad]}, {}, "finite") for bad in (0, -1, np.nan)),
    ],
)
def test_bad_numbers_and_weights_are_refused(options, reset, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gym.make_vec(GRID, 2, **{"layout": "maze"} | options).reset(options=reset)
