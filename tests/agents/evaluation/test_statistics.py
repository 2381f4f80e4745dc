import numpy as np
import pytest

from snake_agents.evaluation import statistics
from snake_agents.evaluation.statistics import gap, interquartile_mean, probability_of_improvement


def test_the_interquartile_mean_leaves_out_a_quarter_at_each_end():
    assert interquartile_mean(np.array([[-50, 1, 2, 3], [4, 9, 0, 1000]])).value == 2.5
    assert interquartile_mean(np.array([[1.0, 2, 6]])) == (3, None)


def test_seeds_are_drawn_within_each_task():
    tasks_far_apart = np.tile([0.0, 1, 2, 30], (5, 1))
    assert interquartile_mean(tasks_far_apart) == (1.5, (1.5, 1.5))
    # Three tasks of two seeds: all six draws are 0 once in 64 times, which is under 2.5%.
    assert interquartile_mean(np.array([[0.0, 0, 0], [1, 1, 1]])).interval == (0, 1)


def test_the_interval_holds_the_truth_about_as_often_as_it_says():
    rng = np.random.default_rng(0)
    tables = rng.normal([-1, 0, 1], size=(60, 10, 3))
    lows, highs = np.transpose([interquartile_mean(it).interval for it in tables])
    assert 0.85 <= np.mean((lows < 0) & (highs > 0)) < 1


def test_the_gap_pairs_the_two_scores_of_a_run():
    test = np.random.default_rng(0).random((4, 5))
    value, interval = gap(test + 0.25, test)
    assert [value, *interval] == pytest.approx([0.25] * 3)


def test_the_interval_of_a_chance_is_that_of_comparing_the_drawn_runs():
    one, other = np.split(np.random.default_rng(0).integers(4, size=(9, 3)), [4])

    def compare(ones, others):
        return (1 + np.sign(ones[:, :, None] - others[:, None]).mean(axis=(1, 2, 3))) / 2

    expected = statistics._bootstrap(compare, one, other).interval
    assert probability_of_improvement(one, other).interval == pytest.approx(expected)


def test_the_probability_of_improvement_is_a_mean_over_tasks_with_ties_as_halves():
    one, other = np.array([[1, 5], [3, 5]]), np.array([[2, 5], [0, 5], [0, 5]])
    value, (low, high) = probability_of_improvement(one, other)
    assert value == pytest.approx((5 / 6 + 1 / 2) / 2) and low < value < high == 0.75
    assert probability_of_improvement(other, one).value == pytest.approx(1 - value)
