"""Bradley-Terry ratings on the Elo scale, with 95% intervals."""

import math
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

AVERAGE = 1500
_ELO = 400 / math.log(10)
# The deviation of a normal prior. Without one, a rating with no loss or no win would be infinite.
_PRIOR = 600 / _ELO


class Ratings(NamedTuple):
    ratings: np.ndarray
    #: Half the width of each rating's interval, and of the gap between each two; None for one seed.
    margins: np.ndarray | None
    gap_margins: np.ndarray | None


def rate(points: np.ndarray, is_in_average: np.ndarray) -> Ratings:
    """`points[seed, i, j]` is what i took from j, counted in independent games.

    Games on one seed may go alike, so the margins come from how much the seeds disagree (a
    cluster-robust estimate, with Student's t). A few seeds can agree by chance, so no margin is
    narrower than it would be if all games were independent.
    """
    seeds, count, _ = points.shape
    strengths = _fit(points.sum(axis=0))
    centring = np.eye(count) - is_in_average / is_in_average.sum()
    ratings = AVERAGE + _ELO * centring @ strengths
    if seeds < 2:
        return Ratings(ratings, None, None)
    independent = np.linalg.inv(_hessian(strengths, points.sum(axis=0)))
    gradients = np.array([_gradient(strengths, of_seed) for of_seed in points])
    by_seed = independent @ (seeds * np.cov(gradients, rowvar=False)) @ independent
    spreads = np.array(
        [special.ndtri(0.975) ** 2 * independent, special.stdtrit(seeds - 1, 0.975) ** 2 * by_seed]
    )
    own = np.diagonal(spreads, axis1=1, axis2=2)
    of_ratings = np.diagonal(centring @ spreads @ centring.T, axis1=1, axis2=2)
    of_gaps = own[:, :, None] + own[:, None, :] - 2 * spreads
    return Ratings(
        ratings, *(_ELO * np.sqrt(spread.max(axis=0).clip(0)) for spread in (of_ratings, of_gaps))
    )


def _fit(points: np.ndarray) -> np.ndarray:
    def cost(strengths: np.ndarray) -> float:
        fit = np.sum(points * special.log_expit(np.subtract.outer(strengths, strengths)))
        return float(strengths @ strengths / (2 * _PRIOR**2) - fit)

    return optimize.minimize(
        cost,
        np.zeros(len(points)),
        method="trust-exact",
        jac=lambda strengths: strengths / _PRIOR**2 - _gradient(strengths, points),
        hess=lambda strengths: _hessian(strengths, points),
    ).x


def _chances(strengths: np.ndarray) -> np.ndarray:
    return special.expit(np.subtract.outer(strengths, strengths))


def _gradient(strengths: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The gradient of the log-likelihood: each agent's points less those that are predicted."""
    return (points - (points + points.T) * _chances(strengths)).sum(axis=1)


def _hessian(strengths: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The Hessian of the negative log-posterior."""
    chances = _chances(strengths)
    links = (points + points.T) * chances * chances.T
    return np.diag(links.sum(axis=1) + 1 / _PRIOR**2) - links
