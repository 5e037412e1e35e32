"""Short names for the array types in the library's signatures."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def totals(group: Ints, weights: Floats | None, n_groups: int) -> Floats:
    """The sum of each group's ``weights``, or without them its size, shape (n_groups,)."""
    return np.bincount(group, weights, n_groups).astype(float, copy=False)


def categorical_draws(chances: Floats, uniform: Floats) -> Ints:
    """A column drawn for each row of ``chances`` (n, C), given ``uniform`` numbers (n,)."""
    return (chances.cumsum(axis=1)[:, :-1] < uniform[:, None]).sum(axis=1)
