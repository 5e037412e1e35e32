"""The Gaussian prior on score matrices, and what Gaussian scores mean as probabilities."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import roots_hermitenorm, softmax

from macbook.arrays import Floats


@dataclass(frozen=True)
class ScorePrior:
    """Community scores are N(mean, 1 / precision), and a worker's N(community's, 1 / noise).

    Attributes
    ----------
    mean : array (n_communities, true class, answer)
    precision : array (n_communities,)
    noise
        The noise precision.
    """

    mean: Floats
    precision: Floats
    noise: float


@lru_cache(maxsize=256)
def diagonal_score(belief: float, n_classes: int, variance: float) -> float:
    """The mean score of the right answer that makes a worker right with probability ``belief``.

    The other answers' scores have mean 0, and all are independent Gaussians with ``variance``.
    A softmax draw picks the largest score after adding Gumbel noise to each, which turns the
    expectation over ``n_classes`` dimensions into one integral over the winning value.

    Examples
    --------
    With no spread the answer is the log odds. Spread pulls towards chance, so it must be larger.

    >>> round(diagonal_score(0.7, 2, 0.0), 2), round(diagonal_score(0.7, 2, 1.0), 2)
    (0.85, 1.16)
    """
    if n_classes == 1:
        return 0.0
    nodes, weights = roots_hermitenorm(200)
    scores, weights = nodes * np.sqrt(variance), weights / weights.sum()
    reach = 30 + 8 * np.sqrt(variance)
    grid = np.linspace(-reach, reach, 2001)
    below = np.exp(-np.exp(np.minimum(scores - grid[:, None], 50))) @ weights
    best_rival = np.diff(below ** (n_classes - 1))
    middles = (grid[1:] + grid[:-1]) / 2

    def surplus(score: float) -> float:
        return 1 - best_rival @ np.interp(middles - score, grid, below) - belief

    return float(brentq(surplus, -2 * reach, 2 * reach))


def expected_softmax(mean: Floats, covariance: Floats) -> Floats:
    """E[softmax(s)] to second order, for Gaussian s with shapes (..., n) and (..., n, n).

    It is the p that solves p = softmax(E[s] + Var(s - p's) / 2), found by damped iteration.
    """
    shares, diagonal = softmax(mean, axis=-1), np.diagonal(covariance, axis1=-2, axis2=-1)
    for _ in range(200):
        pushed = (covariance @ shares[..., None])[..., 0]
        variance = diagonal - 2 * pushed + np.vecdot(shares, pushed)[..., None]
        target = softmax(mean + variance / 2, axis=-1)
        if np.abs(target - shares).max() < 1e-7:
            break
        shares += (target - shares) / (1 + np.vecdot(target, variance)[..., None])
    return shares
