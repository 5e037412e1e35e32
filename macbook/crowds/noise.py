"""Randomness that depends on the question alone, so that asking twice gives the same answer."""

import numpy as np
from numpy.typing import ArrayLike

from macbook.arrays import Floats


def keyed_uniform(seed: int, *indices: ArrayLike) -> Floats:
    """A uniform draw in [0, 1) for each combination of ``indices``, which broadcast together.

    The draw is a hash of the seed and the indices. Nothing is stored, and the order in which
    questions are asked cannot change their answers.
    """
    state = _scramble(np.array([seed], dtype=np.uint64))
    for index in indices:
        state = _scramble(state ^ np.asarray(index).astype(np.uint64))
    return (state >> np.uint64(11)) / 2.0**53


def _scramble(state: np.ndarray) -> np.ndarray:
    """One step of the SplitMix64 generator; overflow wraps around on purpose."""
    state = state + np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))
