"""Statistics for few seeds on several tasks, as Agarwal and others (2021) recommend.

Each function takes tables of scores with a row for each seed and a column for each task.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.stats import trim_mean

_RESAMPLES = 10_000
#: The most numbers in a block of resamples.
_BLOCK = 2**20


class Estimate(NamedTuple):
    value: float
    #: The 95% interval from a stratified bootstrap. One seed has none.
    interval: tuple[float, float] | None


def interquartile_mean(scores: np.ndarray) -> Estimate:
    """The mean of the middle half of all the scores."""
    return _bootstrap(_middle_mean, scores)


def gap(train: np.ndarray, test: np.ndarray) -> Estimate:
    """The interquartile mean of `train` less that of `test`. A run's two scores stay paired."""
    return _bootstrap(_gap_of_pairs, np.stack([train, test], axis=-1))


def probability_of_improvement(one: np.ndarray, other: np.ndarray) -> Estimate:
    """The chance that a run of `one` beats a run of `other` on a random task. A tie counts half."""
    return _bootstrap(_share_of_points, one, other)


def _middle_mean(tables: np.ndarray) -> np.ndarray:
    return trim_mean(tables.reshape(len(tables), -1), 0.25, axis=1)


def _gap_of_pairs(pairs: np.ndarray) -> np.ndarray:
    return _middle_mean(pairs[..., 0]) - _middle_mean(pairs[..., 1])


def _share_of_points(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For stacks of tables: every run against every other on its task."""
    return (1 + np.sign(ones[:, :, None] - others[:, None]).mean(axis=(1, 2, 3))) / 2


def _bootstrap(statistic: Callable[..., np.ndarray], *tables: np.ndarray) -> Estimate:
    """A statistic of the tables, with its interval from resampling each task's seeds.

    `statistic` takes a stack of resamples of each table, and returns a value for each resample.
    """
    value = float(statistic(*(table[None] for table in tables))[0])
    if min(map(len, tables)) < 2:
        return Estimate(value, None)
    rng, tasks = np.random.default_rng(0), np.arange(tables[0].shape[1])
    size = min(max(_BLOCK // sum(table.size for table in tables), 1), _RESAMPLES)

    def resample(table: np.ndarray) -> np.ndarray:
        return table[rng.integers(len(table), size=(size, *table.shape[:2])), tasks]

    values = [statistic(*map(resample, tables)) for _ in range(0, _RESAMPLES, size)]
    low, high = np.percentile(np.concatenate(values), [2.5, 97.5])
    return Estimate(value, (float(low), float(high)))
