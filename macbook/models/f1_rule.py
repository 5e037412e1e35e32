"""Turning probabilities into label sets when the score is micro-F1."""

import numpy as np

from macbook.arrays import Floats


def f1_threshold(probability: Floats) -> float:
    """The cut with the best expected micro-F1, Equation (9.13), if ``probability`` is calibrated.

    Saying yes to the k likeliest entries is expected to score twice their sum, over k plus the sum
    of all. One more yes pays while its probability is above half the score so far, so the cut is
    half the best score, and never above 0.5.
    """
    ranked = np.sort(probability, axis=None)[::-1]
    hits = ranked.cumsum()
    return float((hits / (np.arange(1, len(ranked) + 1) + hits[-1])).max())
