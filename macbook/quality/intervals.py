"""Intervals for a share."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri


class Estimate(NamedTuple):
    """A value, and an interval around it."""

    value: float
    low: float
    high: float


def wilson(share: Any, n: Any, level: float = 0.95) -> tuple[Any, Any]:
    """Equation (13.1): the true shares from which ``share`` of ``n`` would be no surprise.

    Examples
    --------
    >>> np.round(wilson(0.8, 100), 3)
    array([0.711, 0.867])
    """
    z_squared = ndtri((1 + level) / 2) ** 2
    centre = n * share + z_squared / 2
    margin = np.sqrt(z_squared * (n * share * (1 - share) + z_squared / 4))
    ends = np.clip([centre - margin, centre + margin] / (n + z_squared), 0, 1)
    return np.minimum(ends[0], share), np.maximum(ends[1], share)
